roster_capture: '2'
flags:
  interface: '10.78.0.0/24'
winners:
  ras: 'slurm'
variables:
  CUDA_VISIBLE_DEVICES: '0,1'
  SLURMD_NODENAME: 'n01'
  SLURM_GPUS_ON_NODE: '2'
  SLURM_JOB_CPUS_PER_NODE: '2(x2)'
  SLURM_JOB_GPUS: '0,1'
  SLURM_JOB_ID: '1'
  SLURM_JOB_NAME: 'train'
  SLURM_JOB_NODELIST: 'n[01-02]'
  SLURM_JOB_NUM_NODES: '2'
  SLURM_JOB_PARTITION: 'all'
  SLURM_MEM_PER_NODE: '1500'
  SLURM_PROCID: '0'
  SLURM_TASKS_PER_NODE: '2(x2)'
  TMPDIR: '/tmp'
replies:
  SLURM_TIME_FORMAT=%s squeue -h -j 1 -o %e %l: |
    1798233861 20:00
  scontrol -d show job 1: |
    Nodes=n01 CPU_IDs= GRES=gpu:2
    Nodes=n02 CPU_IDs= GRES=gpu:1
machine:
  cores: ['0', '1']
  bound: '0-1'
  interfaces: ['lo 127.0.0.1', 'lo 10.77.0.1', 'v0 10.78.0.1', 'lo ::1', 'v1 fe80::fc17:f9ff:fe11:a9fc', 'v0 fe80::435:2dff:fe49:80dc']
  all_cores: '2'
  all_threads: '2'
  gpus: '0'
  memory: '25273536512'
  clock: '1798232661'
  hostname: 'n01'
