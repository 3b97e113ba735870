/* cmocka, with the headers that it needs first. */
#ifndef HA_UNIT_H
#define HA_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state G_GNUC_UNUSED)

#endif
