# None is compiled, so that building Weft needs no Java.
install_data('weft-lookup', 'weft-services', install_dir: get_option('bindir'), install_mode: 'rwxr-xr-x')
install_data('Lookup.java', 'ServiceHost.java', install_dir: get_option('datadir') / 'weft')
services_files = files('weft-lookup', 'weft-services', 'Lookup.java', 'ServiceHost.java')
