# Rank 14 of a jsrun launch in an LSF job with a launch node, as on Summit. The names are invented.
roster_capture: '1'
variables:
  CSM_ALLOCATION_ID: '2841'
  CUDA_VISIBLE_DEVICES: '0,1,2,3,4,5'
  JSM_NAMESPACE_LOCAL_RANK: '2'
  JSM_NAMESPACE_LOCAL_SIZE: '6'
  JSM_NAMESPACE_RANK: '14'
  JSM_NAMESPACE_SIZE: '36'
  LSB_JOBID: '3170412'
  LSB_MCPU_HOSTS: 'batch2 1 h36n01 42 h36n02 42 h36n03 42 h36n04 42 a09n17 42 a09n18 42 '
machine:
  cores: ['0-3', '4-7', '8-11', '12-15', '16-19', '20-23', '24-27', '28-31', '32-35', '36-39', '40-43', '44-47', '48-51', '52-55', '56-59', '60-63', '64-67', '68-71', '72-75', '76-79', '80-83', '84-87', '88-91', '92-95', '96-99', '100-103', '104-107', '108-111', '112-115', '116-119', '120-123', '124-127', '128-131', '132-135', '136-139', '140-143', '144-147', '148-151', '152-155', '156-159', '160-163', '164-167']
  bound: '0-167'
  gpus: '0'
  hostname: 'h36n03'
