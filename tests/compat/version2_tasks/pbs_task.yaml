roster_capture: '2'
parameters:
  ask: 'never'
winners:
  launcher: 'launchers'
  ras: 'pbs'
variables:
  LOCAL_RANK: '1'
  LOCAL_WORLD_SIZE: '2'
  MASTER_ADDR: 'n01'
  MASTER_PORT: '13811'
  NCPUS: '2'
  NODE_RANK: '1'
  OMPI_COMM_WORLD_LOCAL_RANK: '1'
  OMPI_COMM_WORLD_LOCAL_SIZE: '2'
  OMPI_COMM_WORLD_RANK: '3'
  OMPI_COMM_WORLD_SIZE: '5'
  OMPI_MCA_orte_launch: '1'
  PBS_JOBID: '7.head'
  PBS_JOBNAME: 'train'
  PBS_NODEFILE: '/var/spool/pbs/aux/7.head'
  PBS_QUEUE: 'workq'
  PET_MASTER_ADDR: 'n01'
  PET_MASTER_PORT: '13811'
  PET_NNODES: '3'
  PET_NODE_RANK: '1'
  PET_NPROC_PER_NODE: '2'
  RANK: '3'
  ROSTER_EXPORTED: 'MASTER_ADDR,MASTER_PORT,PET_MASTER_ADDR,PET_MASTER_PORT,ROSTER_SCHEDULER,ROSTER_NUM_NODES,ROSTER_NODELIST,PET_NNODES,PET_NPROC_PER_NODE,NODE_RANK,PET_NODE_RANK,RANK,WORLD_SIZE,LOCAL_RANK,LOCAL_WORLD_SIZE'
  ROSTER_EXPORTED_SUMS: '339009f1,050682c4,339009f1,050682c4,357798e1,6dd28e9b,8e289c3c,6dd28e9b,1ad5be0d,83dcefb7,83dcefb7,6dd28e9b,84b12bae,83dcefb7,1ad5be0d'
  ROSTER_JOB: '555:789c85924b4f032110c7effb29b87151d96db37dddacad498d7d68edc99886dd4e5d521610d83e123f7c87bea24d8c5c86fc18e6ff8719ab9d073bcfb9f195850ea1351a196e7909885d272284bb1562056bb034da08a54edc7287dc648e466b6e05cf241cf8e861329b1e0b1132e94ee74fe3eea087a07957005ffca0a3fb611fb9b75ca8331e8d7bfdc7c173e00ccb3267b4960c5518afb6ec778997597f161237daaebe027c1b4e7a83d770d59786464b71b2c48cd5397320974c8a527834fe8d989021df120b4e2c4079e2c093cbaad421131684fc03b39d071744feb27b16537172156b57b11e953c2f8482603ad7e8ac43de694c6f084de807b24c570aebd1f83609efe552ce4f69c7ef0ec01716452fe8d354611f877d09a5b6bb7092d69af5b4de4893434e2e751e9a9c34dbadb495b41aed400b1c0d858310ba1fa3de1e4add98b7'
  ROSTER_NODELIST: 'n[01-03]'
  ROSTER_NUM_NODES: '3'
  ROSTER_SCHEDULER: 'pbs'
  TMPDIR: '/tmp'
  WORLD_SIZE: '5'
files:
  /proc/self/limits: |
    Max resident set          unlimited            unlimited            bytes
  /var/spool/pbs/aux/7.head: |
    n01
    n01
    n02
    n02
    n03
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
  clock: '1798581870'
  hostname: 'n02'
