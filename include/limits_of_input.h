/* What the program accepts. docs/logs.md lists these with what happens past each. */
#ifndef HA_LIMITS_OF_INPUT_H
#define HA_LIMITS_OF_INPUT_H

#define HA_MAX_EXPANSION 1000 /* bytes out per byte of a compressed file, after the allowance */

enum {
    HA_MAX_LINE = 64 * 1024, /* of a longer line, only the end is read */
    HA_MAX_EVIDENCE = 1024,  /* bytes of a line kept as evidence */
    HA_MAX_NESTING = 6,      /* layers of compression and archives */
    HA_EXPANSION_ALLOWANCE = 256 * 1024 * 1024,
    HA_MAX_COMMS = 16384,   /* communicators, and channels, of one process in one file */
    HA_MAX_RANKS = 1 << 20, /* in a communicator */
    HA_MAX_PROCESSES_IN_FILE = 1 << 18,
    HA_MAX_SITE_RULES = 1000,
};

#endif
