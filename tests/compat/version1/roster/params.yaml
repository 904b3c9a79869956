ras: [lsf, pbs]
launcher: ^pmix
ras_lsf_priority: 80
ras_lsf_launch_node: first
launcher_srun_priority: 1
hostname: b
short_names: yes
strict: true
verbose: false
part: 1/2
