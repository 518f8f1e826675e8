/* The program's version. The Makefile reads it from here. */
#ifndef NAVC_CLI_VERSION_H
#define NAVC_CLI_VERSION_H

#define NAVC_VERSION "0.1.0"

#endif
