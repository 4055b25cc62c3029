# What is installed beside the programs: see docs/installing.md.
data_dir = get_option('datadir')
doc_dir = data_dir / 'doc/weft'

install_data('../README.md', '../CONTRIBUTING.md', '../SECURITY.md', '../LICENSE',
  install_dir: doc_dir,
)
install_subdir('../docs', install_dir: doc_dir)
install_subdir('../examples', install_dir: doc_dir)
# Not in /etc, where the next install would overwrite the operator's changes.
install_subdir('conf', install_dir: data_dir / 'weft')

manual_pages = executable('manual-pages', 'manual_pages.c',
  dependencies: weft_dep,
  c_args: '-DDOC_DIR="@0@"'.format(get_option('prefix') / doc_dir),
)
custom_target('man1',
  output: 'man1',
  command: [manual_pages, '@OUTPUT@'],
  install: true,
  install_dir: get_option('mandir'),
)

foreach shell, path : {
  'bash': 'bash-completion/completions/weft',
  'fish': 'fish/vendor_completions.d/weft.fish',
  'zsh': 'zsh/site-functions/_weft',
}
  custom_target('completion-' + shell,
    output: fs.name(path),
    command: [weft, 'completion', shell],
    capture: true,
    install: true,
    install_dir: data_dir / fs.parent(path),
  )
endforeach

foreach daemon : ['resourcemanager', 'nodemanager']
  configure_file(
    input: 'systemd/weft-@0@.service.in'.format(daemon),
    output: '@BASENAME@',
    configuration: {'bindir': get_option('prefix') / get_option('bindir')},
    install_dir: 'lib/systemd/system',
  )
endforeach
install_data('systemd/sysusers.conf', rename: 'weft.conf', install_dir: 'lib/sysusers.d')
install_data('systemd/tmpfiles.conf', rename: 'weft.conf', install_dir: 'lib/tmpfiles.d')
