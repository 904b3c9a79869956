roster_capture: '1'
flags:
  hostname: 'b'
parameters:
  short_names: 'true'
variables:
  NCPUS: '4'
  PBS_GPUFILE: '/var/spool/pbs/gpus'
  PBS_JOBID: '7.head'
  PBS_NODEFILE: '/var/spool/pbs/nodes'
  PMI_RANK: '1'
  PMI_SIZE: '4'
files:
  /var/spool/pbs/nodes: !bytes |
    %ef%bb%bfa.x%0d
    b.x%0d
    127.0.0.1%0d
    b.x%0d
unreadable:
  /var/spool/pbs/gpus: '2'
machine:
  addresses: ['192.0.2.7']
  quota: '3'
  cores: ['0-1', '2-3']
  bound: '0-3'
  gpus: '0'
  hostname: 'box'
