/* The files behind microvm: kernels, module indexes, snapshots and their cache. */
#include "base/alloc.h"
#include "base/file.h"
#include "runners/microvm/cache.h"
#include "runners/microvm/kernel.h"
#include "runners/microvm/snapshot.h"
#include "tests/unit/unit.h"

#include <elf.h>
#include <sys/mman.h>
#include <sys/stat.h>

static struct error err;
static char folder[] = "/tmp/guest-files-XXXXXX";

static void put(const char *path, const void *bytes, size_t length)
{
	assert_int_equal(make_parents(AT_FDCWD, path, &err), 0);
	assert_int_equal(write_file(AT_FDCWD, path, bytes, length, 0644, &err), 0);
}

/* One sector of set-up, then a payload of 12 bytes that claims to unpack to 99. */
static struct buf bzimage(const char *version)
{
	struct buf image = { .data = xalloc(1037), .length = 1036, .capacity = 1037 };
	image.data[0x1f1] = 1;
	memcpy(image.data + 0x202, "HdrS", sizeof "HdrS");
	image.data[0x20f] = 1;
	memcpy(image.data + 0x300, version, strlen(version) + 1);
	image.data[0x24c] = 12;
	image.data[1032] = 99;
	return image;
}

TEST(a_bzimage_gives_its_release_and_payload)
{
	cleanup_buf struct buf image = bzimage("6.1.0-9-amd64 (builder) #1");
	size_t length, unpacked;
	put("bzImage", image.data, image.length);
	cleanup_free char *release = kernel_release("bzImage", &err);
	assert_string_equal(release, "6.1.0-9-amd64");
	assert_ptr_equal(kernel_payload(&image, &length, &unpacked), image.data + 1024);
	assert_int_equal(length, 12);
	assert_int_equal(unpacked, 99);
	while (image.length--)
		assert_null(kernel_payload(&image, &length, &unpacked));
}

TEST(a_release_cannot_lead_out_of_the_folder_of_modules)
{
	static const char *const versions[] = { "6/../../etc x", ".. x", "6.1\x1b[2J x", "" };
	for (size_t i = 0; i < countof(versions); i++) {
		cleanup_buf struct buf image = bzimage(versions[i]);
		put("bzImage", image.data, image.length);
		assert_null(kernel_release("bzImage", &err));
		assert_contains(err.message, "bzImage is not an x86-64 Linux kernel");
	}
}

TEST(a_vmlinux_gives_its_release_wherever_it_stands)
{
	static const char banners[] = "Linux version %s \0Linux version 6.12.8 (builder)";
	for (size_t offset = (1 << 20) - 200; offset < (1 << 20) + 10; offset += 13) {
		cleanup_free char *image = xalloc(offset + sizeof banners);
		Elf64_Ehdr header = { .e_ident = ELFMAG, .e_machine = EM_X86_64 };
		memcpy(image, &header, sizeof header);
		memcpy(image + offset, banners, sizeof banners);
		put("vmlinux", image, offset + sizeof banners);
		cleanup_free char *release = kernel_release("vmlinux", &err);
		assert_true(same(release, "6.12.8"));
	}
}

TEST(modules_come_after_those_that_they_need)
{
	static const char index[] = ":\nk/top.ko.xz: k/low.ko.xz k/middle.ko.xz\nk/top_hat.ko:\nk/desktop.ko:\n"
	                            "k/middle.ko.xz: k/low.ko.xz\nk/low.ko.xz:\n";
	cleanup_strings struct strings files = { 0 };
	put("m/modules.dep", index, strlen(index));
	assert_int_equal(kernel_modules("m", (const char *const[]){ "built_in", "top", "low", NULL }, &files, &err), 0);
	cleanup_free char *order = strings_join(&files, " ");
	assert_string_equal(order, "m/k/low.ko.xz m/k/middle.ko.xz m/k/top.ko.xz");
}

TEST(modules_that_need_each_other_are_refused)
{
	static const char index[] = "a.ko: b.ko\nb.ko: a.ko\n";
	cleanup_strings struct strings files = { 0 };
	put("m/modules.dep", index, strlen(index));
	assert_int_equal(kernel_modules("m", (const char *const[]){ "a", NULL }, &files, &err), -1);
	assert_contains(err.message, "needs itself");
}

static int small_snapshot(void)
{
	cleanup(snapshot_free) struct snapshot snapshot = { .facts = json_parse("{\"yama\": \"absent\"}", &err) };
	int file = memfd_create("snapshot", 0);
	buf_puts(&snapshot.devices, "devices");
	assert_int_equal(snapshot_make_memory(&snapshot, &err), 0);
	assert_int_equal(pwrite(snapshot.memory, "first", 5, 10), 5);
	assert_int_equal(pwrite(snapshot.memory, "\0\0", 2, 8192), 2);
	assert_int_equal(pwrite(snapshot.memory, "last", 4, GUEST_MEMORY - 4), 4);
	assert_int_equal(snapshot_write(&snapshot, file, &err), 0);
	return file;
}

static bool is_sound(int file)
{
	cleanup(snapshot_free) struct snapshot snapshot = { 0 };
	return snapshot_read(&snapshot, file, false, &err) == 0;
}

TEST(a_snapshot_comes_back_whole_and_cannot_be_written)
{
	cleanup_fd int file = small_snapshot();
	cleanup(snapshot_free) struct snapshot snapshot = { 0 };
	char first[6] = "", last[5] = "";
	assert_in_range(lseek(file, 0, SEEK_END), 2 * 4096, 3 * 4096);
	assert_int_equal(snapshot_read(&snapshot, file, true, &err), 0);
	assert_string_equal(json_string(snapshot.facts, "yama"), "absent");
	assert_string_equal(buf_text(&snapshot.devices), "devices");
	assert_int_equal(pread(snapshot.memory, first, 5, 10) + pread(snapshot.memory, last, 4, GUEST_MEMORY - 4), 9);
	assert_string_equal(first, "first");
	assert_string_equal(last, "last");
	assert_int_equal(pwrite(snapshot.memory, "x", 1, 0), -1);
	assert_ptr_equal(mmap(NULL, 4096, PROT_WRITE, MAP_SHARED, snapshot.memory, 0), MAP_FAILED);
}

TEST(any_damage_to_a_snapshot_is_noticed)
{
	cleanup_fd int file = small_snapshot();
	off_t size = lseek(file, 0, SEEK_END);
	for (off_t offset = 0; offset < size; offset += offset < 100 || offset > size - 100 ? 1 : 31) {
		char byte, flipped;
		assert_int_equal(pread(file, &byte, 1, offset), 1);
		flipped = (char)(byte ^ 1 << offset % 8);
		assert_int_equal(pwrite(file, &flipped, 1, offset), 1);
		assert_false(is_sound(file));
		assert_int_equal(pwrite(file, &byte, 1, offset), 1);
	}
	assert_true(is_sound(file));
	for (off_t length = size + 1; length >= 0; length -= 48 + 1) {
		assert_int_equal(ftruncate(file, length), 0);
		assert_false(is_sound(file));
	}
}

static void add_entry(const char *path, time_t used)
{
	put(path, "0123456789", 10);
	assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){ { used }, { used } }, 0), 0);
}

static void assert_entries(const char *expected)
{
	cleanup_strings struct strings names = { 0 };
	assert_int_equal(list_folder(AT_FDCWD, "cache", &names, &err), 0);
	cleanup_free char *all = strings_join(&names, " ");
	assert_string_equal(all, expected);
}

TEST(the_cache_loses_what_was_used_longest_ago_but_nothing_in_use)
{
	add_entry("cache/a", 300);
	add_entry("cache/b", 200);
	add_entry("cache/c", 100);
	cleanup_fd int source = open("cache/a", O_RDONLY), stored = cache_store("cache/d", source, &err);
	close(cache_hold("cache/c", &err));
	cache_prune("cache", 40);
	assert_entries("a b c d");
	cache_prune("cache", 39);
	assert_entries("a c d");
	cleanup_fd int held = cache_hold("cache/a", &err);
	cache_prune("cache", 0);
	assert_entries("a d");
}

TEST(a_cache_that_others_may_write_is_not_used)
{
	setenv("XDG_CACHE_HOME", folder, 1);
	cleanup_free char *own = cache_folder(&err);
	assert_contains(own, "/escprobe/snapshots");
	assert_int_equal(chmod("escprobe/snapshots", 0777), 0);
	assert_null(cache_folder(&err));
	assert_contains(err.message, "another user may write");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_bzimage_gives_its_release_and_payload),
		cmocka_unit_test(a_release_cannot_lead_out_of_the_folder_of_modules),
		cmocka_unit_test(a_vmlinux_gives_its_release_wherever_it_stands),
		cmocka_unit_test(modules_come_after_those_that_they_need),
		cmocka_unit_test(modules_that_need_each_other_are_refused),
		cmocka_unit_test(a_snapshot_comes_back_whole_and_cannot_be_written),
		cmocka_unit_test(any_damage_to_a_snapshot_is_noticed),
		cmocka_unit_test(the_cache_loses_what_was_used_longest_ago_but_nothing_in_use),
		cmocka_unit_test(a_cache_that_others_may_write_is_not_used),
	};
	if (!mkdtemp(folder) || chdir(folder) < 0)
		return 1;
	int failed = cmocka_run_group_tests(tests, NULL, NULL);
	remove_tree(AT_FDCWD, folder, &err);
	return failed;
}
