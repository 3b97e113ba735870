#include "names.h"

#include <string.h>

#include "limits_of_input.h"
#include "parse.h"

/* Where the last component of path[0..size) starts. */
static size_t component_start(const char *path, size_t size)
{
    const char *slash = memrchr(path, '/', size), *start = slash ? slash + 1 : path;
    const char *mark = memrchr(start, '!', size - (size_t)(start - path));
    return (size_t)((mark ? mark + 1 : start) - path);
}

static const char *base_name(const char *path)
{
    return path + component_start(path, strlen(path));
}

/* Drops the last component if it is `name`, or with `numbered` if it is `name` and a number. */
static bool drop_component(const char *path, size_t *size, const char *name, bool numbered)
{
    size_t start = component_start(path, *size), end = start + strlen(name);
    if (end > *size || memcmp(path + start, name, strlen(name)) != 0)
        return false;
    while (numbered && end < *size && g_ascii_isdigit(path[end]))
        end++;
    if (end == *size)
        *size = start ? start - 1 : 0;
    return end >= *size && *size <= start;
}

static inline int64_t number_after(const char *name, const char *prefix, int64_t limit)
{
    if (strncmp(name, prefix, strlen(prefix)) != 0)
        return HA_NONE;
    int64_t number = HA_NONE;
    for (name += strlen(prefix); g_ascii_isdigit(*name) && number < limit; name++)
        number = MAX(number, 0) * 10 + *name - '0';
    return number < limit && (*name == '_' || *name == '-' || *name == '.') ? number : HA_NONE;
}

/* Returns the pid; `debug` is set if the file is in a debug folder. */
static int64_t read_name(const char *path, size_t *root_size, bool *debug)
{
    const char *name = base_name(path);
    int64_t pid = number_after(name, "plog-", INT32_MAX);
    if (pid == HA_NONE)
        pid = number_after(name, *name == 'd' && strchr(name, '_') ? "device-" : "plog-parser-", INT32_MAX);
    *root_size = name > path ? (size_t)(name - path) - 1 : 0;
    if (!drop_component(path, root_size, "plog", false))
        drop_component(path, root_size, "device-", true);
    if (!(*debug = drop_component(path, root_size, "debug", false)))
        drop_component(path, root_size, "run", false);
    return pid;
}

int64_t ha_pid_in_name(const char *path, size_t *root_size)
{
    bool debug;
    return read_name(path, root_size, &debug);
}

ha_log_name ha_read_log_name(const char *path, GStringChunk *text)
{
    size_t size;
    ha_log_name name = {.root = path, .node = path};
    if ((name.pid = read_name(path, &size, &name.secondary)) == HA_NONE)
        return (ha_log_name){HA_NONE, path, path, false};
    name.secondary |= *base_name(path) == 'd';
    name.root = g_string_chunk_insert_len(text, path, (gssize)size);
    /* These folders are the same on every host. */
    drop_component(path, &size, "rank_", true);
    if (!drop_component(path, &size, "process_log", false))
        drop_component(path, &size, "log", false);
    drop_component(path, &size, "ascend", false);
    name.node = size ? g_string_chunk_insert_len(text, path, (gssize)size) : ".";
    return name;
}

int64_t ha_rank_in_name(const char *path)
{
    int64_t rank = number_after(base_name(path), "rank-", HA_MAX_RANKS);
    return rank != HA_NONE ? rank : number_after(base_name(path), "rank_", HA_MAX_RANKS);
}

/* `extensions` is a list such as " gz xz ", which never holds the usual " log ". */
static bool has_extension(const char *path, const char *extensions)
{
    const char *dot = strrchr(path, '.');
    char wanted[16] = " ";
    if (!dot || strcmp(dot, ".log") == 0 || strlen(dot) + 2 > sizeof wanted)
        return false;
    memcpy(stpcpy(wanted + 1, dot + 1), " ", 2);
    return strcasestr(extensions, wanted);
}

bool ha_is_never_a_log(const char *path)
{
    if (g_str_has_prefix(base_name(path), "._") ||
        (strstr(path, "security/") && (strstr(path, "security/plog/") || strstr(path, "security/device-"))))
        return true;
    return has_extension(path, " pt pth ckpt distcp safetensors bin idx npy npz pkl pb onnx om mindir h5 parquet arrow "
                               "json jsonl csv tsv yaml yml xml html md py pyc sh so o a whl png jpg pdf db swp ");
}

bool ha_is_named_as_log(const char *path)
{
    return strstr(base_name(path), ".log") || has_extension(path, " out err txt ");
}

bool ha_is_compressed_name(const char *path)
{
    return has_extension(path, " gz tgz zst tzst xz txz bz2 tbz2 zip 7z rar lz4 ");
}

bool ha_is_tar_name(const char *path)
{
    return has_extension(path, " tar tgz tzst txz tbz2 ") ||
           (ha_is_compressed_name(path) && strstr(base_name(path), ".tar."));
}

bool ha_is_archive_name(const char *name)
{
    return ha_is_compressed_name(name) || ha_is_tar_name(name);
}
