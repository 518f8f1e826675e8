"""The tables of an Nsight Systems export, as they changed from 2021 to 2026."""

from __future__ import annotations

import functools
import re
from typing import NamedTuple

CUPTI = "CUPTI_ACTIVITY_KIND_"
VERSIONS = {2021: None, 2022: "2.9.1", 2023: "3.6.0", 2024: "3.13.2", 2025: "3.20.3",
            2026: "3.25.0"}

# A column is NAME, then :TYPE unless it is an integer, ! if never NULL, and @YEAR if added later.
GPU_WORK = "start! end! deviceId! contextId! greenContextId@2024 streamId! correlationId globalPid"
HOST_CALL = "start! end globalTid textId"
UCX_MESSAGE = f"{HOST_CALL} bufferAddr packedSize peerWorkerUid tag"
TABLES = {
    "StringIds": "id:KEY! value:TEXT!",
    "META_DATA_EXPORT": "name:TEXT! value:TEXT",
    "EXPORT_META_DATA": "name:TEXT! value:TEXT",
    "META_DATA_CAPTURE": "name:TEXT! value:TEXT",
    "ENUM_CUDA_MEMCPY_OPER": "id:KEY! name:TEXT label:TEXT",
    "ANALYSIS_DETAILS": "globalVid! duration! startTime! stopTime!",
    "TARGET_INFO_SESSION_START_TIME": "utcEpochNs utcTime:TEXT localTime:TEXT systemClockNs@2026",
    "TARGET_INFO_GPU": "vmId! id! name:TEXT busLocation:TEXT totalMemory smCount uuid:TEXT",
    "TARGET_INFO_CUDA_DEVICE": "gpuId cudaId! pid!",
    "TARGET_INFO_GPU_METRICS": "typeId! sourceId! typeName:TEXT! metricId! metricName:TEXT!",
    "GPU_METRICS": "rawTimestamp! timestamp! typeId! metricId! value!",
    "DIAGNOSTIC_EVENT": "timestamp! timestampType! source! severity! text:TEXT! globalPid",
    CUPTI + "KERNEL": f"""{GPU_WORK} demangledName! shortName! mangledName@2022 launchType
        cacheConfig registersPerThread! gridX! gridY! gridZ! blockX! blockY! blockZ!
        staticSharedMemory! dynamicSharedMemory! localMemoryPerThread! localMemoryTotal! gridId!
        sharedMemoryExecuted graphNodeId sharedMemoryLimitConfig graphId@2026""",
    CUPTI + "MEMCPY": f"""{GPU_WORK} bytes! copyKind! deprecatedSrcId srcKind dstKind srcDeviceId
        srcContextId dstDeviceId dstContextId migrationCause graphNodeId virtualAddress@2022
        copyCount@2025""",
    CUPTI + "MEMSET": f"{GPU_WORK} value! bytes! graphNodeId memKind",
    CUPTI + "GRAPH_TRACE": f"{GPU_WORK} graphId! graphExecId!",
    CUPTI + "RUNTIME": """start! end! eventClass! globalTid correlationId nameId! returnValue!
        callchainId""",
    "NVTX_EVENTS": """start! end eventType! rangeId category color text:TEXT globalTid endGlobalTid
        textId domainId uint64Value int64Value doubleValue:REAL uint32Value int32Value
        floatValue:REAL jsonTextId jsonText:TEXT binaryData:TEXT@2024""",
    "NVTX_PAYLOAD_SCHEMAS": "domainId schemaId name:TEXT type flags numEntries payloadSize alignTo",
    "NVTX_PAYLOAD_SCHEMA_ENTRIES": """domainId! schemaId! idx! flags type name:TEXT
        description:TEXT arrayOrUnionDetail offset""",
    "MPI_RANKS": "globalTid! rank!",
    "MPI_COMMUNICATORS": """rank timestamp commHandle parentHandle localRank size groupRoot
        groupRootUid members:TEXT""",
    "MPI_P2P_EVENTS": f"{HOST_CALL} commHandle tag remoteRank size requestHandle",
    "MPI_COLLECTIVES_EVENTS": f"{HOST_CALL} commHandle rootRank size recvSize requestHandle",
    "MPI_START_WAIT_EVENTS": f"{HOST_CALL} requestHandle",
    "MPI_OTHER_EVENTS": HOST_CALL,
    "UCP_SUBMIT_EVENTS": UCX_MESSAGE,
    "UCP_PROGRESS_EVENTS": UCX_MESSAGE,
    "UCP_EVENTS": HOST_CALL,
}


class Column(NamedTuple):
    name: str
    type: str
    required: bool

    def declaration(self) -> str:
        declared = "INTEGER PRIMARY KEY" if self.type == "KEY" else self.type
        return f'"{self.name}" {declared}{" NOT NULL" if self.required else ""}'


@functools.lru_cache(maxsize=None)
def columns(table: str, year: int) -> list[Column]:
    found = re.findall(r"(\w+)(?::(\w+))?(!)?(?:@(\d+))?", TABLES[table])
    return [Column(name, declared or "INTEGER", bool(required))
            for name, declared, required, since in found if int(since or 0) <= year]
