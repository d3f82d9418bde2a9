"""The test host: Debian's own kernel under QEMU, in which chosen tests run. See docs/testing.md."""
