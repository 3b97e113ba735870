/* Reads every file under a folder and does nothing with it: the least time for an audit that copies its input.
 * usage: read-all FOLDER THREADS */
#include <dirent.h>
#include <fcntl.h>
#include <glib.h>
#include <unistd.h>

enum { READ_SIZE = 128 * 1024 };

static void list(const char *folder, GPtrArray *files)
{
    DIR *directory = opendir(folder);
    for (const struct dirent *entry; directory && (entry = readdir(directory));) {
        g_autofree char *path = g_strconcat(folder, "/", entry->d_name, NULL);
        if (entry->d_type == DT_REG)
            g_ptr_array_add(files, g_steal_pointer(&path));
        else if (entry->d_name[0] != '.')
            list(path, files);
    }
    if (directory)
        closedir(directory);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    list(argv[1], files);
#pragma omp parallel for schedule(dynamic) num_threads((int)g_ascii_strtoll(argv[2], NULL, 10))
    for (guint i = 0; i < files->len; i++) {
        _Alignas(4096) char buffer[READ_SIZE];
        int file = open(files->pdata[i], O_RDONLY);
        while (read(file, buffer, sizeof buffer) > 0)
            continue;
        close(file);
    }
    return files->len == 0;
}
