roster_capture: '2'
parameters:
  ask: 'never'
  part: '1/2'
winners:
  launcher: 'launchers'
  ras: 'pbs'
variables:
  LOCAL_RANK: '0'
  LOCAL_WORLD_SIZE: '1'
  MASTER_ADDR: 'n03'
  MASTER_PORT: '15829'
  NCPUS: '2'
  NODE_RANK: '0'
  OMPI_COMM_WORLD_LOCAL_RANK: '0'
  OMPI_COMM_WORLD_LOCAL_SIZE: '1'
  OMPI_COMM_WORLD_RANK: '0'
  OMPI_COMM_WORLD_SIZE: '1'
  OMPI_MCA_orte_launch: '1'
  PBS_JOBID: '7.head'
  PBS_JOBNAME: 'train'
  PBS_NODEFILE: '/var/spool/pbs/aux/7.head'
  PBS_QUEUE: 'workq'
  PET_MASTER_ADDR: 'n03'
  PET_MASTER_PORT: '15829'
  PET_NNODES: '1'
  PET_NODE_RANK: '0'
  PET_NPROC_PER_NODE: '1'
  RANK: '0'
  ROSTER_EXPORTED: 'MASTER_ADDR,MASTER_PORT,PET_MASTER_ADDR,PET_MASTER_PORT,ROSTER_SCHEDULER,ROSTER_NUM_NODES,ROSTER_NODELIST,ROSTER_MCA_part,ROSTER_PART,PET_NNODES,PET_NPROC_PER_NODE,NODE_RANK,PET_NODE_RANK,RANK,WORLD_SIZE,LOCAL_RANK,LOCAL_WORLD_SIZE'
  ROSTER_EXPORTED_SUMS: 'dd9e68dd,059b06e9,dd9e68dd,059b06e9,357798e1,83dcefb7,dd9e68dd,00233f58,00233f58,83dcefb7,83dcefb7,f4dbdf21,f4dbdf21,f4dbdf21,83dcefb7,f4dbdf21,83dcefb7'
  ROSTER_JOB: '576:789c85924d4f02311086effb2b7aeb45ed2e645de4268209466015391943bacbc03674dbb5edf291f8e39d2e1f5112632f9d3cf376de69a7465b07669ef3cad506ba84b668b0947c65bb012115370e51c41062cc4b406d93e1768d09051b3034d80aa58edc708bbcca2c0d36dc089e4968f8f8219d4d0fd509497bd3f9d3a437ec23486e0ae08b1f747c3f1a2077860b75c2e3497ff0387cf69c6159662bad254317c6eb1dfb5de265369879e1569bf5a7876fa3b43f7cf5475d59e1e5c4b12556199d330b72c9a42885c3c6bf101332e23b62c08a0528472c38725eb56a94b020e41f98ed1d586ff257bb27331546177beb626f0725cf0ba1c0379d6becac4bde6948af7030f40359a66b85f568781df9fb7229e747d9e1b93d708541d3335a55b58f431f97506ab3f799b895b4e3f66d1c359a5ceadc0f394aee3a7127ea248dbac0ffa2f023f8e987e8f70db8c59e3b'
  ROSTER_MCA_part: '1/2'
  ROSTER_NODELIST: 'n03'
  ROSTER_NUM_NODES: '1'
  ROSTER_PART: '1/2'
  ROSTER_SCHEDULER: 'pbs'
  TMPDIR: '/tmp'
  WORLD_SIZE: '1'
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
  clock: '1798581871'
  hostname: 'n03'
