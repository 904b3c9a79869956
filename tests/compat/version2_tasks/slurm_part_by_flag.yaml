roster_capture: '2'
flags:
  part: '1/4'
winners:
  ras: 'slurm'
variables:
  CUDA_VISIBLE_DEVICES: '0,1,2,3'
  SLURMD_NODENAME: 'n01'
  SLURM_GPUS_ON_NODE: '4'
  SLURM_JOB_CPUS_PER_NODE: '2(x2)'
  SLURM_JOB_GPUS: '0,1,2,3'
  SLURM_JOB_ID: '1'
  SLURM_JOB_NAME: 'train'
  SLURM_JOB_NODELIST: 'n[01-02]'
  SLURM_JOB_NUM_NODES: '2'
  SLURM_JOB_PARTITION: 'all'
  SLURM_MEM_PER_NODE: '2000'
  SLURM_PROCID: '0'
  SLURM_TASKS_PER_NODE: '2(x2)'
  TMPDIR: '/tmp'
replies:
  SLURM_TIME_FORMAT=%s squeue -h -j 1 -o %e %l: |
    1798583058 20:00
machine:
  cores: ['0', '1']
  bound: '0-1'
  all_cores: '2'
  all_threads: '2'
  gpus: '0'
  layout:
    cores: ['0', '1']
    caches: ['0-1']
    packages: ['0-1']
    domains: ['0-1 0']
    allowed: '0-1'
    bound: '0-1'
  memory: '25273536512'
  clock: '1798581861'
  hostname: 'n01'
