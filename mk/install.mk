# make install     [PREFIX=/usr/local] [DESTDIR=...]
# make uninstall   likewise
# make dist        the last commit, as $(BUILD)/escprobe-VERSION.tar.gz
# make deb         a Debian package, in $(BUILD)
PREFIX ?= /usr/local
INSTALLED := $(DESTDIR)$(PREFIX)
MAN_PAGE := $(INSTALLED)/share/man/man1/escprobe.1
BASH_COMPLETION := $(INSTALLED)/share/bash-completion/completions/escprobe
# Debian's zsh looks in vendor-completions under /usr, and in site-functions elsewhere.
ZSH_FOLDER := $(if $(and $(filter /usr,$(PREFIX)),$(wildcard /etc/debian_version)),vendor-completions,site-functions)
ZSH_COMPLETION := $(INSTALLED)/share/zsh/$(ZSH_FOLDER)/_escprobe
MANUAL := $(INSTALLED)/share/doc/escprobe
DEB_ROOT := $(abspath $(BUILD))/deb/debian/escprobe

.PHONY: install install-built uninstall dist deb
install:
	@$(DEPS) build
	@$(SUBMAKE) -s install-built

$(BUILD)/manual.%: $(ESCPROBE)
	$(Q)$(ESCPROBE) manual $* >$@

install-built: $(ESCPROBE) $(BUILD)/manual.man $(BUILD)/manual.bash $(BUILD)/manual.zsh
	install -Dm755 $(ESCPROBE) '$(INSTALLED)/bin/escprobe'
	install -Dm644 $(BUILD)/manual.man '$(MAN_PAGE)'
	install -Dm644 $(BUILD)/manual.bash '$(BASH_COMPLETION)'
	install -Dm644 $(BUILD)/manual.zsh '$(ZSH_COMPLETION)'
	install -Dm644 -t '$(MANUAL)' README.md LICENSE
	install -Dm644 -t '$(MANUAL)/docs' docs/*

uninstall:
	rm -f '$(INSTALLED)/bin/escprobe' '$(MAN_PAGE)' '$(BASH_COMPLETION)' '$(ZSH_COMPLETION)'
	rm -rf '$(MANUAL)'

dist:
	@mkdir -p $(BUILD)
	git archive --prefix=escprobe-$(VERSION)/ -o $(BUILD)/escprobe-$(VERSION).tar.gz HEAD

deb:
	@$(DEPS) build deb
	@rm -rf $(BUILD)/deb
	@$(SUBMAKE) -s install-built DESTDIR='$(DEB_ROOT)' PREFIX=/usr
	@strip '$(DEB_ROOT)/usr/bin/escprobe'
	@gzip -9n '$(DEB_ROOT)/usr/share/man/man1/escprobe.1'
	@mv '$(DEB_ROOT)/usr/share/doc/escprobe/LICENSE' '$(DEB_ROOT)/usr/share/doc/escprobe/copyright'
	@install -dm755 '$(DEB_ROOT)/DEBIAN' && touch $(BUILD)/deb/debian/control
	@depends=$$(cd $(BUILD)/deb && dpkg-shlibdeps -O '$(DEB_ROOT)/usr/bin/escprobe') && \
		sed -e 's/@VERSION@/$(VERSION)/' -e "s/@ARCHITECTURE@/$$(dpkg --print-architecture)/" \
			-e "s#@DEPENDS@#$${depends#*=}#" packaging/control.in >'$(DEB_ROOT)/DEBIAN/control'
	@dpkg-deb --root-owner-group --build '$(DEB_ROOT)' $(BUILD)
