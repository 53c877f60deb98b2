# What GNU make reads before each makefile, written by "pnacl env". A makefile that would install into /usr/local
# installs into the prefix for ports. A variable on make's command line stays as it is.

pnacl_self := $(lastword $(MAKEFILE_LIST))
pnacl_prefix := {{make .Prefix}}
MAKEFILE_LIST :=

# The environment has this for configure scripts. Here it would hide the PREFIX of "make PREFIX=DIR".
ifeq ($(origin prefix):$(prefix),environment:$(pnacl_prefix))
undefine prefix
endif

# Variables that the usual makefile sets to /usr/local are changed now, since targets may be named after them.
pnacl_scan = $(if $1,$(shell sed -n 's,^\([A-Za-z_][A-Za-z0-9_]*\)[[:blank:]]*$2=[[:blank:]]*/usr/local/*[[:space:]]*$$,\1,p' $1))
pnacl_makefile := $(firstword $(wildcard GNUmakefile makefile Makefile))
$(foreach name,$(call pnacl_scan,$(pnacl_makefile),:*),\
	$(if $(filter command,$(origin $(name))),,$(eval override $(name) := $$(pnacl_prefix))))
$(foreach name,$(call pnacl_scan,$(pnacl_makefile),?),$(eval $(name) ?= $$(pnacl_prefix)))

# The others are changed once all makefiles are read, which is when make sees whether this one is up to date.
pnacl_folders := $(addprefix /usr/local,/ /bin /sbin /etc /include /include/% /lib /lib/% /lib64 /libexec /man /man/% /share /share/%)
pnacl_is_local = $(and $(filter file,$(origin $1)),$(filter-out pnacl_%,$1),$(filter 1,$(words $(value $1))),\
	$(filter /usr/local $(pnacl_folders),$(patsubst $$(DESTDIR)%,%,$(value $1))))
pnacl_move = $(eval $1 = $(subst /usr/local,$$(pnacl_prefix),$(strip $(value $1))))
$(pnacl_self): pnacl-always
	@$(foreach name,$(.VARIABLES),$(if $(call pnacl_is_local,$(name)),$(call pnacl_move,$(name))))
pnacl-always:
