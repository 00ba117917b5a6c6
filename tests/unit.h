#pragma once
/* cmocka, with the headers that it needs before it. */

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        const char *whole_ = (text);                                                               \
        if (!whole_ || !strstr(whole_, (part)))                                                    \
            fail_msg("\"%s\" is not in \"%s\"", (part), whole_ ? whole_ : "(null)");               \
    } while (0)
