# Installation, the source tarball and the Debian package. The top Makefile includes this.

VERSION = $(shell sed -n 's/.*define NAVC_VERSION "\(.*\)"/\1/p' cli/version.h)

PROGRAM    = $(DESTDIR)$(PREFIX)/bin/navc
MANUAL     = $(DESTDIR)$(PREFIX)/share/man/man1/navc.1
COMPLETION = $(DESTDIR)$(PREFIX)/share/bash-completion/completions/navc
DOC_FOLDER = $(DESTDIR)$(PREFIX)/share/doc/navc
DOCUMENTS  = README.md LICENSE $(filter-out docs/navc.1,$(shell find docs config -type f))

DISTRIBUTED := Makefile README.md LICENSE .ci .clang-format .clang-tidy .gitignore \
               cli common config docs extract plots report tests

.PHONY: install uninstall dist deb

install: $(BUILD)/navc ## install under PREFIX (/usr/local), within DESTDIR
	install -D -m 755 $(BUILD)/navc "$(PROGRAM)"
	install -D -m 644 docs/navc.1 "$(MANUAL)"
	install -D -m 644 cli/navc.bash "$(COMPLETION)"
	@for file in $(DOCUMENTS); do install -D -m 644 $$file "$(DOC_FOLDER)/$$file" || exit; done

uninstall: ## remove what `make install` put there
	rm -f "$(PROGRAM)" "$(MANUAL)" "$(COMPLETION)"
	@for file in $(DOCUMENTS); do rm -f "$(DOC_FOLDER)/$$file" || exit; done
	@if [ -d "$(DOC_FOLDER)" ]; then find "$(DOC_FOLDER)" -type d -empty -delete; fi

dist: ## pack the source as build/navc-VERSION.tar.gz
	@mkdir -p $(BUILD)
	tar -czf $(BUILD)/navc-$(VERSION).tar.gz --sort=name --owner=0 --group=0 --numeric-owner \
	    --exclude=__pycache__ --transform='s,^,navc-$(VERSION)/,S' $(DISTRIBUTED)

deb: $(BUILD)/navc ## build the Debian package build/navc_VERSION_ARCH.deb
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR=$(BUILD)/deb/debian/navc PREFIX=/usr
	sh cli/packaging/deb.sh $(BUILD)/deb $(VERSION)
