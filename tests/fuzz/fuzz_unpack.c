/*
 * The paths and links of an archive. The input is a list of entries, of which libarchive makes a
 * sound tar or zip, since its own parsers are not ours to fuzz. Unpacking must change nothing
 * beside its directory. Names are made of a few words, so that entries often meet.
 */
#include "fs/fetcher/unpack.h"
#include "fs/tree.h"
#include "fuzz.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum {
    ENTRY_BYTES = 5, /* its type, and two for each of its name and its target */
    MAX_ENTRIES = 12,
};

/* An absolute name leads into `home`, and nowhere else on this machine. */
static char *name_of(const uint8_t *bytes, const char *home)
{
    static const char *const WORDS[] = {"a", "b", "in", "victim", "..", ".", "", "a"};
    unsigned bits = bytes[0] | (unsigned)bytes[1] << 8;
    GString *name = g_string_new(bits & 1 ? home : "");
    unsigned count = (bits >> 1) % 4;
    for (bits >>= 3; count > 0; count--, bits >>= 3) {
        g_string_append_printf(name, "%s%s", name->len > 0 ? "/" : "", WORDS[bits % 8]);
    }
    return g_string_free(g_string_append(name, name->len == 0 ? "." : ""), FALSE);
}

static void add_entry(struct archive *archive, const uint8_t *bytes, const char *home)
{
    static const unsigned TYPES[] = {AE_IFREG, AE_IFDIR, AE_IFLNK, AE_IFIFO};
    g_autofree char *name = name_of(bytes + 1, home);
    g_autofree char *target = name_of(bytes + 3, home);
    unsigned type = TYPES[bytes[0] % 4];
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, type | 07777);
    archive_entry_set_mtime(entry, 1, 0);
    archive_entry_set_size(entry, type == AE_IFREG);
    archive_entry_set_symlink(entry, type == AE_IFLNK ? target : NULL);
    if (bytes[0] & 4) {
        archive_entry_set_hardlink(entry, target);
    }
    if (archive_write_header(archive, entry) == ARCHIVE_OK && type == AE_IFREG) {
        archive_write_data(archive, "x", 1);
    }
    archive_entry_free(entry);
}

static void pack(int fd, Packing format, const uint8_t *data, size_t size, const char *home)
{
    struct archive *archive = archive_write_new();
    (format == PACKED_TAR ? archive_write_set_format_pax : archive_write_set_format_zip)(archive);
    archive_write_open_fd(archive, fd);
    for (size_t i = 0; i < MIN(size / ENTRY_BYTES, MAX_ENTRIES); i++) {
        add_entry(archive, data + i * ENTRY_BYTES, home);
    }
    archive_write_free(archive);
    lseek(fd, 0, SEEK_SET);
}

static void describe(GString *text, const char *path)
{
    struct stat status;
    g_assert_no_errno(lstat(path, &status));
    g_string_append_printf(text, "%o %ju %jd %jd;", status.st_mode, (uintmax_t)status.st_nlink,
                           (intmax_t)status.st_size, (intmax_t)status.st_mtime);
}

/* Any new name in a directory would change its time. */
static char *describe_outside(void)
{
    GString *text = g_string_new(NULL);
    describe(text, "..");
    describe(text, "../victim");
    return g_string_free(text, FALSE);
}

static void furnish(const char *home)
{
    const struct timespec times[] = {{.tv_sec = 2}, {.tv_sec = 2}};
    g_assert_true(tree_write_file(home, "victim", 0600, "intact", 6, NULL) &&
                  tree_make_directory(home, "in", 0700, NULL) && chdir(home) == 0 &&
                  utimensat(AT_FDCWD, "victim", times, 0) == 0 &&
                  utimensat(AT_FDCWD, ".", times, 0) == 0 && chdir("in") == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0) {
        return 0;
    }
    g_auto(Fd) start = open(".", O_RDONLY | O_CLOEXEC);
    g_autofree char *home = g_dir_make_tmp("weft-fuzz-XXXXXX", NULL);
    furnish(home);
    Packing format = data[0] % 4 != 0 ? PACKED_TAR : PACKED_ZIP;
    g_auto(Fd) fd = memfd_create("archive", MFD_CLOEXEC);
    pack(fd, format, data + 1, size - 1, home);

    g_autofree char *before = describe_outside();
    unpack(fd, format, NULL, &(Quota){0}, NULL);
    g_autofree char *after = describe_outside();
    g_assert_cmpstr(before, ==, after);
    g_assert_true(fchdir(start) == 0 && tree_remove(g_get_tmp_dir(), strrchr(home, '/') + 1, NULL));
    return 0;
}
