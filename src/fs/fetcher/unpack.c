#include "fs/fetcher/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

typedef struct archive Archive;
typedef struct archive_entry Entry;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_free)

enum {
    BLOCK_SIZE = 256 * 1024,
    EXTRACT_FLAGS = ARCHIVE_EXTRACT_TIME | ARCHIVE_EXTRACT_SECURE_NODOTDOT |
                    ARCHIVE_EXTRACT_SECURE_SYMLINKS | ARCHIVE_EXTRACT_SECURE_NOABSOLUTEPATHS,
};

typedef struct {
    Archive *reader;
    Archive *writer;
    Packing format;
    Quota *quota;
} Unpacking;

/* A tar, gzipped or not. It is read through zlib, since libarchive checks no gzip checksum. */
typedef struct {
    gzFile file;
    char block[BLOCK_SIZE];
} TarSource;

Packing packing_of(const char *name)
{
    static const struct {
        const char *suffix;
        Packing format;
    } suffixes[] = {
        {".jar", PACKED_JAR}, {".zip", PACKED_ZIP},    {".tar", PACKED_TAR},
        {".tgz", PACKED_TAR}, {".tar.gz", PACKED_TAR},
    };
    g_autofree char *lower = g_ascii_strdown(name, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        if (g_str_has_suffix(lower, suffixes[i].suffix)) {
            return suffixes[i].format;
        }
    }
    return PACKED_NONE;
}

static bool fail_archive(Archive *archive, GError **error)
{
    const char *message = archive_error_string(archive);
    return fail(error, ERROR_INVALID, "%s", message != NULL ? message : "the archive is damaged");
}

/* Disk errors keep their cause in errno, apart from the message. */
static bool fail_writing(Archive *writer, GError **error)
{
    const char *message = archive_error_string(writer);
    int cause = archive_errno(writer);
    return message != NULL && cause > 0
               ? fail(error, ERROR_SYSTEM, "%s: %s", message, g_strerror(cause))
               : fail_archive(writer, error);
}

static char *without_leading_slashes(const char *path)
{
    return g_strdup(path + strspn(path, "/"));
}

/* As tar does, reads absolute names as relative ones. Owners and modes are never the archive's. */
static bool normalise(Entry *entry, GError **error)
{
    g_autofree char *name = without_leading_slashes(archive_entry_pathname(entry));
    archive_entry_copy_pathname(entry, name[0] != '\0' ? name : ".");
    if (archive_entry_hardlink(entry) != NULL) {
        g_autofree char *original = without_leading_slashes(archive_entry_hardlink(entry));
        archive_entry_copy_hardlink(entry, original);
        archive_entry_set_filetype(entry, AE_IFREG);
        archive_entry_set_size(entry, 0);
    }
    mode_t type = archive_entry_filetype(entry);
    if (type != AE_IFREG && type != AE_IFDIR && type != AE_IFLNK) {
        return fail(error, ERROR_INVALID, "it is not a file, directory or link");
    }
    archive_entry_set_perm(entry, type == AE_IFDIR ? LOCAL_DIRECTORY_MODE : LOCAL_FILE_MODE);
    if (type == AE_IFDIR) {
        /* A directory's times are set at the very end, when its name may have become a link. */
        archive_entry_unset_atime(entry);
        archive_entry_unset_mtime(entry);
    }
    return true;
}

static bool write_block(Unpacking *unpacking, const void *block, size_t size, la_int64_t offset,
                        GError **error)
{
    return archive_write_data_block(unpacking->writer, block, size, offset) >= ARCHIVE_OK ||
           fail_writing(unpacking->writer, error);
}

/* An entry of a zip need not state its size, so bytes past `charged` are charged as they come. */
static bool copy_data(Unpacking *unpacking, int64_t charged, GError **error)
{
    const void *block;
    size_t size;
    la_int64_t offset;
    int status;
    while ((status = archive_read_data_block(unpacking->reader, &block, &size, &offset)) ==
           ARCHIVE_OK) {
        int64_t beyond = MAX(offset - charged + (int64_t)size, 0);
        charged += beyond;
        if (!quota_charge(unpacking->quota, 0, beyond, error) ||
            (size > 0 && !write_block(unpacking, block, size, offset, error))) {
            return false;
        }
    }
    return status == ARCHIVE_EOF || fail_archive(unpacking->reader, error);
}

/* Java knows no links in a zip: Hadoop writes a file that holds the link's target. */
static char *link_to_file(Entry *entry)
{
    char *target = g_strdup(archive_entry_symlink(entry) ? archive_entry_symlink(entry) : "");
    archive_entry_set_symlink(entry, NULL);
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, (la_int64_t)strlen(target));
    return target;
}

/* tar stores a file that it was given twice as a link to itself; making that would remove it. */
static bool is_linked_already(Entry *entry)
{
    struct stat original;
    struct stat link;
    return archive_entry_hardlink(entry) != NULL &&
           lstat(archive_entry_hardlink(entry), &original) == 0 &&
           lstat(archive_entry_pathname(entry), &link) == 0 && original.st_dev == link.st_dev &&
           original.st_ino == link.st_ino;
}

static bool extract(Unpacking *unpacking, Entry *entry, GError **error)
{
    bool is_zip_link = unpacking->format != PACKED_TAR && archive_entry_filetype(entry) == AE_IFLNK;
    g_autofree char *text = is_zip_link ? link_to_file(entry) : NULL;
    if (!normalise(entry, error)) {
        return false;
    }
    int64_t size = MAX(archive_entry_size(entry), 0);
    if (!quota_charge(unpacking->quota, 1, size, error)) {
        return false;
    }
    if (is_linked_already(entry)) {
        return true;
    }
    if (archive_write_header(unpacking->writer, entry) != ARCHIVE_OK) {
        return fail_writing(unpacking->writer, error);
    }
    bool has_data = archive_entry_filetype(entry) == AE_IFREG && !archive_entry_hardlink(entry);
    if (text != NULL ? !write_block(unpacking, text, strlen(text), 0, error)
                     : has_data && !copy_data(unpacking, size, error)) {
        return false;
    }
    return archive_write_finish_entry(unpacking->writer) == ARCHIVE_OK ||
           fail_writing(unpacking->writer, error);
}

static bool extract_all(Unpacking *unpacking, const GRegex *only, GError **error)
{
    Entry *entry;
    int status;
    /* A warning is about a name's encoding or an attribute that is not restored anyway. */
    while ((status = archive_read_next_header(unpacking->reader, &entry)) == ARCHIVE_OK ||
           status == ARCHIVE_WARN) {
        g_autofree char *name = g_strdup(archive_entry_pathname(entry));
        if (name == NULL) {
            return fail_archive(unpacking->reader, error);
        }
        bool wanted = only == NULL || (archive_entry_filetype(entry) != AE_IFDIR &&
                                       g_regex_match(only, name, 0, NULL));
        if (wanted && !extract(unpacking, entry, error)) {
            g_prefix_error(error, "entry \"%.255s\": ", name);
            return false;
        }
    }
    return status == ARCHIVE_EOF || fail_archive(unpacking->reader, error);
}

static bool unpack_zip(Unpacking *unpacking, int fd, const GRegex *only, GError **error)
{
    archive_read_support_format_zip(unpacking->reader);
    return archive_read_open_fd(unpacking->reader, fd, BLOCK_SIZE) == ARCHIVE_OK
               ? extract_all(unpacking, only, error)
               : fail_archive(unpacking->reader, error);
}

static la_ssize_t read_tar(G_GNUC_UNUSED Archive *reader, void *data, const void **block)
{
    TarSource *source = data;
    *block = source->block;
    return gzread(source->file, source->block, BLOCK_SIZE);
}

/* The checksum follows the padding at the end of the tar, which can inflate to any length too. */
static bool read_to_end(TarSource *source, Quota quota, GError **error)
{
    for (int size; (size = gzread(source->file, source->block, BLOCK_SIZE)) > 0;) {
        if (!quota_charge(&quota, 0, size, error)) {
            return false;
        }
    }
    return true;
}

static bool unpack_tar(Unpacking *unpacking, int fd, const GRegex *only, GError **error)
{
    g_autofree TarSource *source = g_new(TarSource, 1);
    source->file = gzdopen(dup(fd), "r");
    if (source->file == NULL) {
        return fail_errno(error, "cannot read it");
    }
    archive_read_support_format_tar(unpacking->reader);
    bool unpacked =
        archive_read_open(unpacking->reader, source, NULL, read_tar, NULL) == ARCHIVE_OK
            ? extract_all(unpacking, only, error) && read_to_end(source, *unpacking->quota, error)
            : fail_archive(unpacking->reader, error);
    int status;
    gzerror(source->file, &status);
    gzclose(source->file);
    if (status == Z_OK) {
        return unpacked;
    }
    g_clear_error(error); /* whatever libarchive made of it, this is the cause */
    return fail(error, ERROR_INVALID, "it is %s",
                status == Z_BUF_ERROR    ? "truncated"
                : status == Z_DATA_ERROR ? "damaged: its gzip data or checksum is wrong"
                                         : "unreadable");
}

bool unpack(int fd, Packing format, const GRegex *only, Quota *quota, GError **error)
{
    g_autoptr(Archive) reader = archive_read_new();
    g_autoptr(Archive) writer = archive_write_disk_new();
    archive_write_disk_set_options(writer, EXTRACT_FLAGS);
    Unpacking unpacking = {reader, writer, format, quota};
    return format == PACKED_TAR ? unpack_tar(&unpacking, fd, only, error)
                                : unpack_zip(&unpacking, fd, only, error);
}
