# The batch script of a Slurm job on 9,000 nodes. The names are invented.
roster_capture: '1'
variables:
  SLURMD_NODENAME: 'nid00001'
  SLURM_CPUS_PER_TASK: '7'
  SLURM_GPUS_ON_NODE: '8'
  SLURM_JOB_CPUS_PER_NODE: '56(x9000)'
  SLURM_JOB_ID: '884213'
  SLURM_JOB_NODELIST: 'nid[00001-04096,04225-09128]'
  SLURM_JOB_NUM_NODES: '9000'
  SLURM_PROCID: '0'
  SLURM_TASKS_PER_NODE: '8(x9000)'
machine:
  cores: ['0', '1', '2', '3', '4', '5', '6', '7', '8', '9', '10', '11', '12', '13', '14', '15', '16', '17', '18', '19', '20', '21', '22', '23', '24', '25', '26', '27', '28', '29', '30', '31', '32', '33', '34', '35', '36', '37', '38', '39', '40', '41', '42', '43', '44', '45', '46', '47', '48', '49', '50', '51', '52', '53', '54', '55']
  bound: '0-55'
  gpus: '0'
  hostname: 'nid00001'
