#include "runners/microvm/kernel.h"

#include "base/alloc.h"
#include "base/file.h"
#include "runners/microvm/cache.h"

#include <ctype.h>
#include <elf.h>
#include <glob.h>
#include <libgen.h>
#include <string.h>

/* Places in a bzImage, from the kernel's x86 boot protocol. */
enum { SETUP_SECTORS = 0x1f1, MAGIC = 0x202, SETUP = 0x200, VERSION = 0x20e, PAYLOAD = 0x248, PAYLOAD_LENGTH = 0x24c };
enum { SECTOR = 512, MOST_RELEASE = 64, WINDOW = 1 << 20, MOST_INDEX = 16 << 20, MOST_DEPTH = 16 };

static const char *const needed[] = { "virtio_mmio", "virtio_console", "virtio_net", "9pnet_virtio", "9p", NULL };

/* Little-endian; 0 beyond the image's end. */
static size_t number_at(const struct buf *image, size_t offset, size_t width)
{
	size_t value = 0;
	for (size_t i = 0; i < width && offset + width <= image->length; i++)
		value |= (size_t)(unsigned char)image->data[offset + i] << 8 * i;
	return value;
}

static bool is_bzimage(const struct buf *image)
{
	return image->length > PAYLOAD_LENGTH + 4 && memcmp(image->data + MAGIC, "HdrS", 4) == 0;
}

static bool is_elf(const struct buf *image)
{
	return starts_with(buf_text(image), ELFMAG) &&
	       number_at(image, offsetof(Elf64_Ehdr, e_machine), 2) == EM_X86_64;
}

const char *kernel_payload(const struct buf *image, size_t *length, size_t *unpacked)
{
	size_t start = (number_at(image, SETUP_SECTORS, 1) + 1) * SECTOR + number_at(image, PAYLOAD, 4);
	*length = number_at(image, PAYLOAD_LENGTH, 4);
	if (!is_bzimage(image) || *length < 4 || start + *length > image->length)
		return NULL;
	*unpacked = number_at(image, start + *length - 4, 4);
	return image->data + start;
}

bool kernel_has_pvh_entry(const struct buf *image)
{
	/* The type and name of the note XEN_ELFNOTE_PHYS32_ENTRY. */
	static const char note[] = "\x12\0\0\0Xen";
	return is_elf(image) && memmem(image->data, image->length, note, sizeof note);
}

/* It becomes part of a path, and of reports. */
static char *release_at(const char *text)
{
	size_t length = 0;
	while (length <= MOST_RELEASE && isgraph((unsigned char)text[length]) && text[length] != '/')
		length++;
	return isdigit((unsigned char)text[0]) && text[length] == ' ' ? xstrndup(text, length) : NULL;
}

/* A vmlinux may be hundreds of megabytes, so it is searched a window at a time. */
static bool read_window(int file, off_t offset, struct buf *window)
{
	ssize_t got = pread(file, window->data, WINDOW, offset);
	window->length = got > 0 ? (size_t)got : 0;
	window->data[window->length] = '\0';
	return got > 0;
}

static char *search_banner(int file, struct buf *window)
{
	static const char banner[] = "Linux version ";
	char *release = NULL;
	for (off_t offset = 0; !release && read_window(file, offset, window); offset += WINDOW - 2 * MOST_RELEASE) {
		const char *at = window->data, *end = at + window->length;
		while (!release && (at = memmem(at, (size_t)(end - at), banner, strlen(banner))))
			release = release_at(at += strlen(banner));
	}
	return release;
}

char *kernel_release(const char *path, struct error *err)
{
	cleanup_fd int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (file < 0) {
		fail_errno(err, "%s", path);
		return NULL;
	}
	cleanup_buf struct buf window = { .data = xalloc(WINDOW + 1), .capacity = WINDOW + 1 };
	read_window(file, 0, &window);
	size_t version = SETUP + number_at(&window, VERSION, 2);
	char *release = is_bzimage(&window) && version < window.length ? release_at(window.data + version)
	                : is_elf(&window)                              ? search_banner(file, &window)
	                                                               : NULL;
	if (!release)
		fail(err, "%s is not an x86-64 Linux kernel (a bzImage or a vmlinux)", path);
	return release;
}

/* name is a module's name, or its file as the index gives it. */
static bool line_is_for(const char *line, const char *name)
{
	cleanup_free char *file = xstrndup(line, strcspn(line, ":"));
	const char *base = strrchr(file, '/') ? strrchr(file, '/') + 1 : file;
	return same(file, name) || (starts_with(base, name) && starts_with(base + strlen(name), ".ko"));
}

static int add_module(const char *folder, const struct strings *index, const char *name, int depth,
                      struct strings *files, struct error *err)
{
	if (depth > MOST_DEPTH)
		return fail(err, "in %s/modules.dep, %s needs itself", folder, name);
	list_each (line, index) {
		if (!strstr(*line, name) || !line_is_for(*line, name))
			continue;
		cleanup_strings struct strings words = { 0 };
		strings_split(&words, *line, ": \t");
		cleanup_free char *file = xformat("%s/%s", folder, words.items[0]);
		for (size_t i = 1; i < words.count && !strings_has(files, file); i++)
			if (add_module(folder, index, words.items[i], depth + 1, files, err) < 0)
				return -1;
		strings_add_once(files, file);
		break;
	}
	return 0;
}

int kernel_modules(const char *folder, const char *const *names, struct strings *files, struct error *err)
{
	cleanup_free char *path = xformat("%s/modules.dep", folder);
	cleanup_buf struct buf text = { 0 };
	cleanup_strings struct strings index = { 0 };
	if (read_file(AT_FDCWD, path, MOST_INDEX, &text, err) < 0)
		return -1;
	strings_split(&index, buf_text(&text), "\n");
	for (; *names; names++)
		if (add_module(folder, &index, *names, 0, files, err) < 0)
			return -1;
	return 0;
}

/* Its modules are looked for beside it, above it as from /boot, and in the machine's own place. */
static int adopt(const char *path, struct kernel *kernel, struct error *err)
{
	if (!(kernel->release = kernel_release(path, err)))
		return -1;
	if (!(kernel->path = realpath(path, NULL)))
		return fail_errno(err, "%s", path);
	cleanup_free char *copy = xstrdup(kernel->path);
	const char *beside = dirname(copy);
	cleanup_strings struct strings folders = { 0 };
	strings_addf(&folders, "%s/lib/modules/%s", beside, kernel->release);
	strings_addf(&folders, "%s/../lib/modules/%s", beside, kernel->release);
	strings_addf(&folders, "/lib/modules/%s", kernel->release);
	list_each (folder, &folders) {
		if (kernel_modules(*folder, needed, &kernel->modules, err) == 0)
			return 0;
		if (err->code != ENOENT)
			return -1;
	}
	return 0;
}

static int newest_first(const void *a, const void *b)
{
	return strverscmp(*(char *const *)b, *(char *const *)a);
}

static void list_candidates(struct strings *paths)
{
	cleanup_free char *program = realpath("/proc/self/exe", NULL), *cache = cache_home();
	if (program)
		strings_addf(paths, "%s/kernel/vmlinuz", dirname(program));
	if (cache)
		strings_addf(paths, "%s/kernel/vmlinuz", cache);
	glob_t installed;
	if (glob("{/boot/vmlinuz-*,/lib/modules/*/vmlinuz}", GLOB_BRACE, NULL, &installed) == 0) {
		qsort(installed.gl_pathv, installed.gl_pathc, sizeof *installed.gl_pathv, newest_first);
		for (size_t i = 0; i < installed.gl_pathc; i++)
			strings_add(paths, installed.gl_pathv[i]);
	}
	globfree(&installed);
}

/* Kernels for clouds go without 9p. */
static bool can_share_files(const struct kernel *kernel)
{
	list_each (module, &kernel->modules)
		if (line_is_for(*module, "9pnet_virtio"))
			return true;
	return false;
}

int kernel_find(const char *given, struct kernel *kernel, struct error *err)
{
	if (given)
		return adopt(given, kernel, err);
	cleanup_strings struct strings paths = { 0 };
	cleanup_free char *obstacle = NULL;
	list_candidates(&paths);
	list_each (path, &paths) {
		if (access(*path, F_OK) < 0)
			continue;
		int status = adopt(*path, kernel, err);
		if (status == 0 && can_share_files(kernel))
			return 0;
		if (status == 0)
			fail(err, "%s has no module 9pnet_virtio", *path);
		if (!obstacle)
			obstacle = xstrdup(err->message);
		kernel_free(kernel);
	}
	return fail(err,
	            "microvm found no kernel to boot (%s). Run `make guest-kernel` in escprobe's source, which "
	            "unpacks one without installing it; or install linux-image-amd64 (on Ubuntu, linux-image-generic); "
	            "or name one with --guest-kernel",
	            obstacle ? obstacle : "/boot has none");
}

void kernel_free(struct kernel *kernel)
{
	free(kernel->path);
	free(kernel->release);
	strings_free(&kernel->modules);
	*kernel = (struct kernel){ 0 };
}
