/* Linked into escprobe-static only. A static C library would load the machine's own modules for any other source of
 * names than the files in /etc, and those belong to another release of it. */
#include <nss.h>

__attribute__((constructor)) static void use_only_files(void)
{
	__nss_configure_lookup("passwd", "files");
	__nss_configure_lookup("group", "files");
	__nss_configure_lookup("hosts", "files");
	__nss_configure_lookup("services", "files");
}
