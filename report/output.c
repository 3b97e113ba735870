#include "output.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_discarded(const char *path)
{
    return ha_same(path, "/dev/null");
}

/* A link stays a link: what it leads to is replaced. */
static char *destination_of(const char *path)
{
    char *target = realpath(path, NULL);
    return target ? target : g_strdup(path);
}

static bool check_ownership(const char *path, ha_output_kind kind, GError **error)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return errno == ENOENT || ha_fail(error, "cannot write %s: %s", path, g_strerror(errno));
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
        (status.st_size == 0 || (kind == HA_RESULT_FILE ? ha_is_result_file(path) : ha_is_html_report(path))))
        return true;
    return ha_fail(error, "%s exists and is not an hccl-audit %s; remove it or choose another name", path,
                   kind == HA_RESULT_FILE ? "result" : "page");
}

bool ha_check_output(const char *path, ha_output_kind kind, GError **error)
{
    if (is_discarded(path) || !check_ownership(path, kind, error))
        return is_discarded(path);
    g_autofree char *destination = destination_of(path);
    g_autofree char *probe = g_strconcat(destination, ".XXXXXX", NULL);
    int descriptor = *path ? g_mkstemp(probe) : (errno = ENOENT, -1);
    if (descriptor < 0)
        return ha_fail(error, "cannot write %s: %s", path, g_strerror(errno));
    close(descriptor);
    unlink(probe);
    return true;
}

bool ha_replace_file(const char *path, ha_output_kind kind, const void *bytes, size_t size, GError **error)
{
    if (is_discarded(path) || !check_ownership(path, kind, error))
        return is_discarded(path);
    g_autofree char *destination = destination_of(path);
    if (g_file_set_contents_full(destination, bytes, (gssize)size, G_FILE_SET_CONTENTS_CONSISTENT, 0666, error))
        return true;
    g_prefix_error(error, "cannot write %s: ", path);
    return false;
}
