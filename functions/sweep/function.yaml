Properties:
  Description: Starts workflows for what events missed, and deletes leaked volumes if allowed
  MemorySize: 256
  Environment:
    Variables:
      USHER_ALLOW_VOLUMES: !Ref AllowVolumes
      USHER_ALLOW_COMMANDS: !Ref AllowCommands
      USHER_TOPIC: !If [OwnsAlarmTopic, !Ref AlarmTopic, !Ref AlarmTopicArn]
      USHER_NOTIFICATION_FORMAT: !Ref NotificationFormat
      USHER_OLD_WAIT_SECONDS: !Ref OldWaitSeconds
      USHER_FORGOTTEN_HOLD_SECONDS: !Ref ForgottenHoldSeconds
      USHER_OLD_PAUSE_SECONDS: !Ref OldPauseSeconds
  EventInvokeConfig:
    DestinationConfig:
      OnFailure: {Type: SQS, Destination: !GetAtt DeadLetterQueue.Arn}

ManagedPolicyArns:
  - !Ref StepPolicy
  - !Ref NotifyPolicy

Statement:
  # Compares the groups and instances that opted in with their balancers.
  - Effect: Allow
    Action:
      - autoscaling:DescribeAutoScalingGroups
      - autoscaling:DescribeLifecycleHooks
      - autoscaling:DescribeWarmPool
      - ec2:DescribeInstances
      - elasticloadbalancing:DescribeInstanceHealth
      - elasticloadbalancing:DescribeLoadBalancers
      - elasticloadbalancing:DescribeTags
      - elasticloadbalancing:DescribeTargetGroups
      - elasticloadbalancing:DescribeTargetHealth
    Resource: '*'
  # Checks that a missing zone is safe to add, before it starts a repair.
  - Effect: Allow
    Action:
      - ec2:DescribeRouteTables
      - ec2:DescribeSubnets
      - elasticloadbalancing:DescribeTargetGroupAttributes
    Resource: '*'
  # Lists records in the table.
  - Effect: Allow
    Action: dynamodb:Query
    Resource: !GetAtt Table.Arn
  # Starts the executions that make the repairs.
  - Effect: Allow
    Action: states:StartExecution
    Resource:
      - !Ref LaunchMachine
      - !Ref TerminateMachine
      - !Ref RegisterMachine
      - !Ref DeregisterMachine
  # Lambda sends a failed invocation to the dead-letter queue in the role's name.
  - Effect: Allow
    Action: sqs:SendMessage
    Resource: !GetAtt DeadLetterQueue.Arn
  # SQS encrypts that message in the role's name.
  - !If
    - HasKey
    - Effect: Allow
      Action:
        - kms:Decrypt
        - kms:GenerateDataKey
      Resource: !Ref KmsKeyArn
      Condition:
        StringEquals:
          kms:ViaService: !Sub sqs.${AWS::Region}.amazonaws.com
    - !Ref AWS::NoValue
  # Finds the volumes that Usher created for an instance, and who has each volume of a pool.
  - !If
    - AttachesVolumes
    - Effect: Allow
      Action: ec2:DescribeVolumes
      Resource: '*'
    - !Ref AWS::NoValue
  # Deletes a volume that Usher created for an instance that died before it could use it. It can
  # delete no volume of a pool, and none that Usher only attached.
  - !If
    - AttachesVolumes
    - Effect: Allow
      Action: ec2:DeleteVolume
      Resource: !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:volume/*
      Condition:
        StringEquals:
          aws:ResourceTag/usher:managed-by: !Ref AWS::StackName
        'Null':
          aws:ResourceTag/usher:client-token: 'false'
          aws:ResourceTag/usher:pool: 'true'
    - !Ref AWS::NoValue
  # ELB asks these of its callers. Usher makes none of these calls.
  - Effect: Allow
    Action:
      - ec2:DescribeClassicLinkInstances
      - ec2:DescribeSecurityGroups
    Resource: '*'
