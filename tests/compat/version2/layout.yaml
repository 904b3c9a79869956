roster_capture: '2'
flags:
  hostname: 'n1'
winners:
  ras: 'lsf'
variables:
  CUDA_VISIBLE_DEVICES: '0,1'
  LSB_HOSTS: 'n1 n1'
  LSB_JOBID: '7'
machine:
  cores: ['0,8', '1,9', '2,10', '3,11', '4,12', '5,13', '6,14', '7,15']
  bound: '0-15'
  all_cores: '8'
  all_threads: '16'
  gpus: '2'
  gpu_vendor: 'nvidia'
  layout:
    cores: ['0,8', '1,9', '2,10', '3,11', '4,12', '5,13', '6,14', '7,15']
    caches: ['0-1,8-9', '2-3,10-11', '4-5,12-13', '6-7,14-15']
    packages: ['0-3,8-11', '4-7,12-15']
    domains: ['0-3,8-11 0', '4-7,12-15 1']
    gpus: ['4-7,12-15 usable', '0-3,8-11 usable']
    nics: ['0-3,8-11 mlx5_0']
    described: '1'
    allowed: '0-15'
    bound: '0-15'
  clock: '1798272476'
  hostname: 'n1'
