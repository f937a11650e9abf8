# ladon's own settings. Tags declare types; see declared_type in core/config/formats/yaml_reader.cpp.
!record
app: null
nprocs: !int 1
share_dir: !str ???
