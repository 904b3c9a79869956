# The script of a TORQUE job on three uneven nodes. The names are invented.
roster_capture: '1'
variables:
  PBS_JOBID: '4410.head'
  PBS_NODEFILE: '/var/spool/torque/aux/4410.head'
  PBS_NP: '8'
  PBS_TASKNUM: '1'
  PBS_VERSION: 'TORQUE-6.1.3'
files:
  /var/spool/torque/aux/4410.head: |
    oak3
    oak3
    oak3
    oak3
    oak8
    oak8
    oak1
    oak1
machine:
  cores: ['0', '1', '2', '3', '4', '5', '6', '7']
  bound: '0-7'
  gpus: '0'
  hostname: 'oak3'
