#include "scan.h"

#include <glib.h>

extern const ha_kernels ha_kernels_avx512, ha_kernels_avx2, ha_kernels_baseline;

const ha_kernels *const *ha_usable_kernels(void)
{
#ifdef __x86_64__
    static const ha_kernels *const all[] = {&ha_kernels_avx512, &ha_kernels_avx2, &ha_kernels_baseline, NULL};
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2"))
        return all + 2;
    return all + !__builtin_cpu_supports("avx512bw");
#else
    static const ha_kernels *const all[] = {&ha_kernels_baseline, NULL};
    return all;
#endif
}

const ha_kernels *ha_best_kernels(void)
{
    for (const ha_kernels *const *kernels = ha_usable_kernels(); *kernels; kernels++)
        if (g_strcmp0((*kernels)->name, g_getenv("HCCL_AUDIT_VECTORS")) == 0)
            return *kernels;
    return *ha_usable_kernels();
}
