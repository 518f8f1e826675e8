# Builds build/navc and runs its tests.

BUILD    ?= build
CFLAGS   ?= -O2 -g
PACKAGES := sqlite3 libcjson zlib yajl libzip
WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes \
            -Wmissing-prototypes -Wformat=2 -Wundef -Wvla -Wwrite-strings
NAVC_CPPFLAGS := -I. -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 $(shell pkg-config --cflags $(PACKAGES))
NAVC_CFLAGS   := -std=c11 -fopenmp -ffp-contract=off $(WARNINGS)
NAVC_LIBS     := $(shell pkg-config --libs $(PACKAGES)) -lm
COMPILE = $(CC) $(NAVC_CPPFLAGS) $(CPPFLAGS) $(NAVC_CFLAGS) $(CFLAGS) -MMD -MP -c
LINK    = $(CC) $(NAVC_CFLAGS) $(CFLAGS) $(LDFLAGS)

SOURCES := $(sort $(shell find common extract report cli -name '*.c' ! -path cli/main.c))
ASSETS  := $(sort $(shell find plots config report -type f ! -name '*.[ch]'))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/asset_data.o

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*_test.c))

.PHONY: all clean test
.SECONDARY:
all: $(BUILD)/navc

$(BUILD)/navc: $(BUILD)/cli/main.o $(BUILD)/libnavc.a
	$(LINK) -o $@ $^ $(NAVC_LIBS)

$(BUILD)/tests/unit/%_test: $(BUILD)/tests/unit/%_test.o $(BUILD)/libnavc.a
	$(LINK) -o $@ $^ $(NAVC_LIBS) -lcmocka

$(BUILD)/libnavc.a: $(OBJECTS)
	rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -o $@ $<

$(BUILD)/asset_data.o: common/embed.sh $(ASSETS)
	@mkdir -p $(@D)
	sh common/embed.sh $(ASSETS) >$(BUILD)/asset_data.c
	$(COMPILE) -o $@ $(BUILD)/asset_data.c

test: $(BUILD)/navc $(UNIT_TESTS)
	NAVC=$(BUILD)/navc python3 -B -m tests.run --only '$(ONLY)' $(UNIT_TESTS)

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
