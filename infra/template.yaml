# Generated from infra/source/, each functions/*/function.yaml and the stage table.
# Edit those, and then run: USHER_REGENERATE=1 cargo test --workspace generated
AWSTemplateFormatVersion: '2010-09-09'
Transform: AWS::Serverless-2016-10-31
Description: Usher brings EC2 instances into and out of load balancers.

Parameters:
  LogRetentionDays:
    Description: How long to keep the logs of the functions and the state machines.
    Type: Number
    Default: 30
    AllowedValues: [1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653]
  HookTopicArn:
    Description: An SNS topic that lifecycle hooks notify. Leave empty to rely on EventBridge alone.
    Type: String
    Default: ''
    AllowedPattern: '^(arn:[a-z-]+:sns:[a-z0-9-]+:[0-9]{12}:[A-Za-z0-9_-]+)?$'
    ConstraintDescription: must be empty or the ARN of a standard SNS topic
  HookQueueArn:
    Description: An SQS queue that lifecycle hooks notify and nothing else reads. Leave empty to rely on EventBridge alone.
    Type: String
    Default: ''
    AllowedPattern: '^(arn:[a-z-]+:sqs:[a-z0-9-]+:[0-9]{12}:[A-Za-z0-9_-]+)?$'
    ConstraintDescription: must be empty or the ARN of a standard SQS queue
  AllowHealthCheckFix:
    Description: Let ensure and usher:fix-health-check-type update groups that opted in. IAM cannot limit that call to health checks.
    Type: String
    Default: 'false'
    AllowedValues: ['true', 'false']
  AllowLaunchPermissions:
    Description: With AllowHealthCheckFix, also grant the launch permissions that AWS may check on any update of a group with a launch template.
    Type: String
    Default: 'false'
    AllowedValues: ['true', 'false']
  AllowVolumes:
    Description: Let ensure and usher:volume tags create volumes, and attach new and existing volumes to instances that opted in.
    Type: String
    Default: 'false'
    AllowedValues: ['true', 'false']
  AllowBalancers:
    Description: Let ensure create Classic ELBs, and configure those that opted in.
    Type: String
    Default: 'false'
    AllowedValues: ['true', 'false']
  AllowRefreshCancel:
    Description: Let usher:on-bad-build cancel the instance refresh of a group that opted in, when a new member fails its health checks.
    Type: String
    Default: 'false'
    AllowedValues: ['true', 'false']
  AllowCommands:
    Description: Let usher:before-register and usher:after-drain run the account's own SSM documents that opted in, on instances that opted in.
    Type: String
    Default: 'false'
    AllowedValues: ['true', 'false']
  OldWaitSeconds:
    Description: Raise an alarm when an execution has waited this long. Keep it above your longest drain and command together.
    Type: Number
    Default: 1800
    MinValue: 1
  ForgottenHoldSeconds:
    Description: Raise an alarm when an instance has been kept out of its load balancers this long.
    Type: Number
    Default: 14400
    MinValue: 1
  OldPauseSeconds:
    Description: Raise an alarm when a pause that has no end has lasted this long.
    Type: Number
    Default: 14400
    MinValue: 1
  NotificationFormat:
    Description: How notifications are written for the alarm topic. Use chat for Slack and Teams through Amazon Q Developer, and none for only alarms there.
    Type: String
    Default: text
    AllowedValues: [text, chat, none]
  # At most 10, so that a sweep runs in every 15-minute period of an alarm. In a period without
  # one the alarm would clear, and then be raised again by the next sweep.
  SweepIntervalMinutes:
    Description: How often to repair what lost events and stopped executions left undone.
    Type: Number
    Default: 5
    AllowedValues: [2, 3, 5, 10]
  Architecture:
    Description: In a checkout, the processor that the zips were built for. A release bundle ignores it. arm64 is untested.
    Type: String
    Default: x86_64
    AllowedValues: [x86_64, arm64]
  PermissionsBoundaryArn:
    Description: A managed policy to set as the permissions boundary of every role. Leave empty for none.
    Type: String
    Default: ''
    AllowedPattern: '^(arn:[a-z-]+:iam::([0-9]{12}|aws):policy/[!-~]+)?$'
    ConstraintDescription: must be empty or the ARN of a managed policy
  KmsKeyArn:
    Description: A symmetric key for the table, the logs, the queues and the stack's own alarm topic. Its policy must allow those services to use it.
    Type: String
    Default: ''
    AllowedPattern: '^(arn:[a-z-]+:kms:[a-z0-9-]+:[0-9]{12}:key/[A-Za-z0-9-]+)?$'
    ConstraintDescription: must be empty or the ARN of a KMS key, not of an alias
  AlarmTopicArn:
    Description: An SNS topic for the alarms and the notifications. Leave empty to have the stack create one.
    Type: String
    Default: ''
    AllowedPattern: '^(arn:[a-z-]+:sns:[a-z0-9-]+:[0-9]{12}:[A-Za-z0-9_-]+)?$'
    ConstraintDescription: must be empty or the ARN of a standard SNS topic

Conditions:
  AttachesVolumes: !Equals [!Ref AllowVolumes, 'true']
  FixesHealthChecks: !Equals [!Ref AllowHealthCheckFix, 'true']
  HasLaunchPermissions: !And [!Condition FixesHealthChecks, !Equals [!Ref AllowLaunchPermissions, 'true']]
  EnsuresBalancers: !Equals [!Ref AllowBalancers, 'true']
  CancelsRefreshes: !Equals [!Ref AllowRefreshCancel, 'true']
  RunsCommands: !Equals [!Ref AllowCommands, 'true']
  HasHookTopic: !Not [!Equals [!Ref HookTopicArn, '']]
  HasHookQueue: !Not [!Equals [!Ref HookQueueArn, '']]
  HasBoundary: !Not [!Equals [!Ref PermissionsBoundaryArn, '']]
  HasKey: !Not [!Equals [!Ref KmsKeyArn, '']]
  OwnsAlarmTopic: !Equals [!Ref AlarmTopicArn, '']
  HasAlarmTopic: !Not [!Condition OwnsAlarmTopic]
  OwnsAlarmKey: !And [!Condition OwnsAlarmTopic, !Not [!Condition HasKey]]

# No function reserves concurrency: a new account's quota is too small to reserve any of it.
Globals:
  Function:
    Runtime: provided.al2023
    Handler: bootstrap
    Architectures: [!Ref Architecture]
    MemorySize: 128
    Timeout: 30
    Environment:
      Variables:
        USHER_STACK: !Ref AWS::StackName
    # One group, so that one query follows an instance through every step. The format is Text
    # because the functions write JSON lines themselves.
    LoggingConfig:
      LogFormat: Text
      LogGroup: !Ref FunctionLogs

Resources:
  # ---- Storage ----

  # Retained, because it is the only record of which instances were taken out and from where.
  # A stack whose first creation fails leaves no table behind to block the next attempt.
  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      TableName: !Ref AWS::StackName
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
      KeySchema:
        - {AttributeName: pk, KeyType: HASH}
        - {AttributeName: sk, KeyType: RANGE}
      TimeToLiveSpecification: {AttributeName: expires, Enabled: true}
      SSESpecification: !If
        - HasKey
        - {SSEEnabled: true, SSEType: KMS, KMSMasterKeyId: !Ref KmsKeyArn}
        - !Ref AWS::NoValue

  # Both log groups are retained, to explain afterwards what the stack did. Their entries still expire.
  FunctionLogs:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      LogGroupName: !Sub /aws/lambda/${AWS::StackName}
      RetentionInDays: !Ref LogRetentionDays
      KmsKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]

  # Groups under /aws/vendedlogs/ share one entry in the account's size-limited log resource policy.
  MachineLogs:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      LogGroupName: !Sub /aws/vendedlogs/states/${AWS::StackName}
      RetentionInDays: !Ref LogRetentionDays
      KmsKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]

  DeadLetterQueue:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: !Sub ${AWS::StackName}-dead-letters
      MessageRetentionPeriod: 1209600
      SqsManagedSseEnabled: !If [HasKey, !Ref AWS::NoValue, true]
      KmsMasterKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]

  DeadLetterQueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref DeadLetterQueue]
      PolicyDocument:
        Version: '2012-10-17'
        Statement:
          - Effect: Allow
            Principal: {Service: events.amazonaws.com}
            Action: sqs:SendMessage
            Resource: !GetAtt DeadLetterQueue.Arn
            Condition:
              ArnEquals:
                aws:SourceArn:
                  - !GetAtt LifecycleRule.Arn
                  - !GetAtt StateChangeRule.Arn
                  - !GetAtt TagChangeRule.Arn
                  - !GetAtt SpotWarningRule.Arn
                  - !GetAtt SweepRule.Arn
                  - !GetAtt UnreportedRule.Arn
          - !If
            - HasHookTopic
            - Effect: Allow
              Principal: {Service: sns.amazonaws.com}
              Action: sqs:SendMessage
              Resource: !GetAtt DeadLetterQueue.Arn
              Condition:
                ArnEquals:
                  aws:SourceArn: !Ref HookTopicArn
            - !Ref AWS::NoValue

  # ---- Event sources ----

  LifecycleRule:
    Type: AWS::Events::Rule
    Properties:
      Description: Lifecycle actions of this stack's own hooks
      EventPattern:
        source: [aws.autoscaling]
        detail-type:
          - EC2 Instance-launch Lifecycle Action
          - EC2 Instance-terminate Lifecycle Action
        detail:
          LifecycleHookName:
            - !Sub ${AWS::StackName}-launch
            - !Sub ${AWS::StackName}-terminate
      Targets:
        - Id: on-lifecycle
          Arn: !GetAtt OnLifecycleFunction.Arn
          DeadLetterConfig: {Arn: !GetAtt DeadLetterQueue.Arn}

  LifecyclePermission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref OnLifecycleFunction
      Action: lambda:InvokeFunction
      Principal: events.amazonaws.com
      SourceArn: !GetAtt LifecycleRule.Arn

  StateChangeRule:
    Type: AWS::Events::Rule
    Properties:
      Description: Instances that start or stop running
      EventPattern:
        source: [aws.ec2]
        detail-type: [EC2 Instance State-change Notification]
        detail:
          state: [running, stopping, stopped, shutting-down, terminated]
      Targets:
        - Id: on-state-change
          Arn: !GetAtt OnStateChangeFunction.Arn
          DeadLetterConfig: {Arn: !GetAtt DeadLetterQueue.Arn}

  StateChangePermission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref OnStateChangeFunction
      Action: lambda:InvokeFunction
      Principal: events.amazonaws.com
      SourceArn: !GetAtt StateChangeRule.Arn

  TagChangeRule:
    Type: AWS::Events::Rule
    Properties:
      Description: Standalone instances that opt in to this stack, or name other balancers
      EventPattern:
        source: [aws.tag]
        detail-type: [Tag Change on Resource]
        detail:
          service: [ec2]
          resource-type: [instance]
          changed-tag-keys: ['usher:managed-by', 'usher:balancers']
          tags:
            'usher:managed-by': [!Ref AWS::StackName]
            'aws:autoscaling:groupName': [{exists: false}]
      Targets:
        - Id: on-state-change
          Arn: !GetAtt OnStateChangeFunction.Arn
          DeadLetterConfig: {Arn: !GetAtt DeadLetterQueue.Arn}

  TagChangePermission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref OnStateChangeFunction
      Action: lambda:InvokeFunction
      Principal: events.amazonaws.com
      SourceArn: !GetAtt TagChangeRule.Arn

  SpotWarningRule:
    Type: AWS::Events::Rule
    Properties:
      Description: Spot instances and instances in Capacity Reservations that are about to be reclaimed
      EventPattern:
        source: [aws.ec2]
        detail-type:
          - EC2 Spot Instance Interruption Warning
          - EC2 Capacity Reservation Instance Interruption Warning
      Targets:
        - Id: on-state-change
          Arn: !GetAtt OnStateChangeFunction.Arn
          DeadLetterConfig: {Arn: !GetAtt DeadLetterQueue.Arn}

  SpotWarningPermission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref OnStateChangeFunction
      Action: lambda:InvokeFunction
      Principal: events.amazonaws.com
      SourceArn: !GetAtt SpotWarningRule.Arn

  SweepRule:
    Type: AWS::Events::Rule
    Properties:
      Description: Repair what lost events and stopped executions left undone
      ScheduleExpression: !Sub rate(${SweepIntervalMinutes} minutes)
      Targets:
        - Id: sweep
          Arn: !GetAtt SweepFunction.Arn
          DeadLetterConfig: {Arn: !GetAtt DeadLetterQueue.Arn}

  SweepPermission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref SweepFunction
      Action: lambda:InvokeFunction
      Principal: events.amazonaws.com
      SourceArn: !GetAtt SweepRule.Arn

  HookTopicSubscription:
    Type: AWS::SNS::Subscription
    Condition: HasHookTopic
    Properties:
      TopicArn: !Ref HookTopicArn
      Protocol: lambda
      Endpoint: !GetAtt OnLifecycleFunction.Arn
      RedrivePolicy: {deadLetterTargetArn: !GetAtt DeadLetterQueue.Arn}

  HookTopicPermission:
    Type: AWS::Lambda::Permission
    Condition: HasHookTopic
    Properties:
      FunctionName: !Ref OnLifecycleFunction
      Action: lambda:InvokeFunction
      Principal: sns.amazonaws.com
      SourceArn: !Ref HookTopicArn

  HookQueueMapping:
    Type: AWS::Lambda::EventSourceMapping
    Condition: HasHookQueue
    Properties:
      EventSourceArn: !Ref HookQueueArn
      FunctionName: !Ref OnLifecycleFunction
      BatchSize: 10
      FunctionResponseTypes: [ReportBatchItemFailures]

  # ---- Functions ----

  OnLifecycleFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-on-lifecycle
      CodeUri: ../target/lambda/on-lifecycle.zip
      Role: !GetAtt OnLifecycleRole.Arn
      Description: Starts the launch or terminate workflow for a lifecycle action
      EventInvokeConfig:
        DestinationConfig:
          OnFailure: {Type: SQS, Destination: !GetAtt DeadLetterQueue.Arn}

  OnLifecycleRole:
    Type: AWS::IAM::Role
    Properties:
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundaryArn, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: '2012-10-17'
        Statement:
          - Effect: Allow
            Principal: {Service: lambda.amazonaws.com}
            Action: sts:AssumeRole
      ManagedPolicyArns:
        - !Ref FunctionLogsPolicy
      Policies:
        - PolicyName: own-calls
          PolicyDocument:
            Version: '2012-10-17'
            Statement:
              # Starts the workflow for a lifecycle action.
              - Effect: Allow
                Action: states:StartExecution
                Resource:
                  - !Ref LaunchMachine
                  - !Ref TerminateMachine
              # Lets the instance continue if its workflow cannot be started.
              - Effect: Allow
                Action: autoscaling:CompleteLifecycleAction
                Resource: !Sub arn:${AWS::Partition}:autoscaling:${AWS::Region}:${AWS::AccountId}:autoScalingGroup:*:autoScalingGroupName/*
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
              # Lambda reads the hooks' queue in the role's name.
              - !If
                - HasHookQueue
                - Effect: Allow
                  Action:
                    - sqs:DeleteMessage
                    - sqs:GetQueueAttributes
                    - sqs:ReceiveMessage
                  Resource: !Ref HookQueueArn
                - !Ref AWS::NoValue

  OnStateChangeFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-on-state-change
      CodeUri: ../target/lambda/on-state-change.zip
      Role: !GetAtt OnStateChangeRole.Arn
      Description: Starts the register or deregister workflow for a state change, a tag change or a Spot warning
      EventInvokeConfig:
        DestinationConfig:
          OnFailure: {Type: SQS, Destination: !GetAtt DeadLetterQueue.Arn}

  OnStateChangeRole:
    Type: AWS::IAM::Role
    Properties:
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundaryArn, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: '2012-10-17'
        Statement:
          - Effect: Allow
            Principal: {Service: lambda.amazonaws.com}
            Action: sts:AssumeRole
      ManagedPolicyArns:
        - !Ref FunctionLogsPolicy
        - !Ref QueuePolicy
        - !Ref BatchPolicy
      Policies:
        - PolicyName: own-calls
          PolicyDocument:
            Version: '2012-10-17'
            Statement:
              # Reads the instance's tags, to ignore instances that did not opt in.
              - Effect: Allow
                Action: ec2:DescribeInstances
                Resource: '*'
              # Reads the instance's record, and adds an ignored event to its history.
              - Effect: Allow
                Action:
                  - dynamodb:GetItem
                  - dynamodb:PutItem
                Resource: !GetAtt Table.Arn
              # DynamoDB decrypts the table in the role's name.
              - !If
                - HasKey
                - Effect: Allow
                  Action: kms:Decrypt
                  Resource: !Ref KmsKeyArn
                  Condition:
                    StringEquals:
                      kms:ViaService: !Sub dynamodb.${AWS::Region}.amazonaws.com
                - !Ref AWS::NoValue
              # Starts the workflow for a state change or a Spot warning.
              - Effect: Allow
                Action: states:StartExecution
                Resource:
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

  SweepFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-sweep
      CodeUri: ../target/lambda/sweep.zip
      Role: !GetAtt SweepRole.Arn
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

  SweepRole:
    Type: AWS::IAM::Role
    Properties:
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundaryArn, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: '2012-10-17'
        Statement:
          - Effect: Allow
            Principal: {Service: lambda.amazonaws.com}
            Action: sts:AssumeRole
      ManagedPolicyArns:
        - !Ref FunctionLogsPolicy
        - !Ref StepPolicy
        - !Ref NotifyPolicy
      Policies:
        - PolicyName: own-calls
          PolicyDocument:
            Version: '2012-10-17'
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

  ResolveFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-resolve
      CodeUri: ../target/lambda/resolve.zip
      Role: !GetAtt ResolveRole.Arn
      Description: Finds an instance's settings and balancers

  ResolveRole:
    Type: AWS::IAM::Role
    Properties:
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundaryArn, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: '2012-10-17'
        Statement:
          - Effect: Allow
            Principal: {Service: lambda.amazonaws.com}
            Action: sts:AssumeRole
      ManagedPolicyArns:
        - !Ref FunctionLogsPolicy
        - !Ref StepPolicy
        - !Ref HeartbeatPolicy
        - !Ref QueuePolicy
        - !Ref BatchPolicy
      Policies:
        - PolicyName: own-calls
          PolicyDocument:
            Version: '2012-10-17'
            Statement:
              # Finds the instance, its group and hooks, and its balancers with their settings and health.
              - Effect: Allow
                Action:
                  - autoscaling:DescribeAutoScalingGroups
                  - autoscaling:DescribeLifecycleHooks
                  - ec2:DescribeApplicationStatus
                  - ec2:DescribeInstances
                  - ec2:DescribeNetworkInterfaces
                  - ec2:DescribeVpcs
                  - elasticloadbalancing:DescribeInstanceHealth
                  - elasticloadbalancing:DescribeLoadBalancerAttributes
                  - elasticloadbalancing:DescribeLoadBalancers
                  - elasticloadbalancing:DescribeTags
                  - elasticloadbalancing:DescribeTargetGroupAttributes
                  - elasticloadbalancing:DescribeTargetGroups
                  - elasticloadbalancing:DescribeTargetHealth
                Resource: '*'
              # ELB asks these of its callers. Usher makes none of these calls.
              - Effect: Allow
                Action:
                  - ec2:DescribeClassicLinkInstances
                  - ec2:DescribeSecurityGroups
                Resource: '*'

  AttachVolumesFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-attach-volumes
      CodeUri: ../target/lambda/attach-volumes.zip
      Role: !GetAtt AttachVolumesRole.Arn
      Description: Creates and attaches an instance's extra volumes, if allowed
      Environment:
        Variables:
          USHER_ALLOW_VOLUMES: !Ref AllowVolumes

  AttachVolumesRole:
    Type: AWS::IAM::Role
    Properties:
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundaryArn, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: '2012-10-17'
        Statement:
          - Effect: Allow
            Principal: {Service: lambda.amazonaws.com}
            Action: sts:AssumeRole
      ManagedPolicyArns:
        - !Ref FunctionLogsPolicy
        - !Ref StepPolicy
        - !Ref HeartbeatPolicy
        - !Ref QueuePolicy
      Policies:
        - PolicyName: own-calls
          PolicyDocument:
            Version: '2012-10-17'
            Statement:
              # Finds which volumes are missing. An instance that lacks none needs no parameter.
              - Effect: Allow
                Action:
                  - ec2:DescribeInstances
                  - ec2:DescribeVolumes
                Resource: '*'
              # Checks the snapshot, and which devices are instance stores, before a volume is created.
              - !If
                - AttachesVolumes
                - Effect: Allow
                  Action:
                    - autoscaling:DescribeLaunchConfigurations
                    - ec2:DescribeImages
                    - ec2:DescribeLaunchTemplateVersions
                    - ec2:DescribeSnapshots
                  Resource: '*'
                - !Ref AWS::NoValue
              # Finds whether the group is launching first, when a pool has no free volume.
              - !If
                - AttachesVolumes
                - Effect: Allow
                  Action: autoscaling:DescribeAutoScalingGroups
                  Resource: '*'
                - !Ref AWS::NoValue
              # Creates a volume, which must carry the opt-in tag.
              - !If
                - AttachesVolumes
                - Effect: Allow
                  Action: ec2:CreateVolume
                  Resource: !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:volume/*
                  Condition:
                    StringEquals:
                      aws:RequestTag/usher:managed-by: !Ref AWS::StackName
                - !Ref AWS::NoValue
              # Tags a volume only as it is created, so that the role cannot opt in someone else's volume.
              - !If
                - AttachesVolumes
                - Effect: Allow
                  Action: ec2:CreateTags
                  Resource: !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:volume/*
                  Condition:
                    StringEquals:
                      ec2:CreateAction: CreateVolume
                - !Ref AWS::NoValue
              # Creates a volume from a snapshot.
              - !If
                - AttachesVolumes
                - Effect: Allow
                  Action: ec2:CreateVolume
                  Resource: !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:*:snapshot/*
                  Condition:
                    StringEquals:
                      aws:ResourceTag/usher:managed-by: !Ref AWS::StackName
                - !Ref AWS::NoValue
              # Attaches the volume.
              - !If
                - AttachesVolumes
                - Effect: Allow
                  Action: ec2:AttachVolume
                  Resource:
                    - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:instance/*
                    - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:volume/*
                  Condition:
                    StringEquals:
                      aws:ResourceTag/usher:managed-by: !Ref AWS::StackName
                - !Ref AWS::NoValue
              # Sets whether the volume is deleted with the instance. Without the condition on the attribute,
              # this call could also change user data.
              - !If
                - AttachesVolumes
                - Effect: Allow
                  Action: ec2:ModifyInstanceAttribute
                  Resource: !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:instance/*
                  Condition:
                    StringEquals:
                      aws:ResourceTag/usher:managed-by: !Ref AWS::StackName
                    StringEqualsIgnoreCase:
                      ec2:Attribute: blockDeviceMapping
                - !Ref AWS::NoValue
              # The same call names the volume too.
              - !If
                - AttachesVolumes
                - Effect: Allow
                  Action: ec2:ModifyInstanceAttribute
                  Resource: !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:volume/*
                  Condition:
                    StringEquals:
                      aws:ResourceTag/usher:managed-by: !Ref AWS::StackName
                - !Ref AWS::NoValue
              # EBS uses the volume's key in the role's name.
              - !If
                - AttachesVolumes
                - Effect: Allow
                  Action:
                    - kms:Decrypt
                    - kms:DescribeKey
                    - kms:GenerateDataKeyWithoutPlaintext
                    - kms:ReEncryptFrom
                    - kms:ReEncryptTo
                  Resource: !Sub arn:${AWS::Partition}:kms:${AWS::Region}:${AWS::AccountId}:key/*
                  Condition:
                    StringEquals:
                      aws:ResourceTag/usher:managed-by: !Ref AWS::StackName
                    StringLike:
                      kms:ViaService: ec2.*
                - !Ref AWS::NoValue
              # EBS grants the instance the use of that key.
              - !If
                - AttachesVolumes
                - Effect: Allow
                  Action: kms:CreateGrant
                  Resource: !Sub arn:${AWS::Partition}:kms:${AWS::Region}:${AWS::AccountId}:key/*
                  Condition:
                    StringEquals:
                      aws:ResourceTag/usher:managed-by: !Ref AWS::StackName
                    Bool:
                      kms:GrantIsForAWSResource: 'true'
                - !Ref AWS::NoValue

  RunCommandFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-run-command
      CodeUri: ../target/lambda/run-command.zip
      Role: !GetAtt RunCommandRole.Arn
      Description: Runs an SSM document on an instance and waits for it, if allowed
      Environment:
        Variables:
          USHER_ALLOW_COMMANDS: !Ref AllowCommands

  RunCommandRole:
    Type: AWS::IAM::Role
    Properties:
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundaryArn, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: '2012-10-17'
        Statement:
          - Effect: Allow
            Principal: {Service: lambda.amazonaws.com}
            Action: sts:AssumeRole
      ManagedPolicyArns:
        - !Ref FunctionLogsPolicy
        - !Ref StepPolicy
        - !Ref HeartbeatPolicy
        - !Ref QueuePolicy
        - !Ref BatchPolicy
      Policies:
        - PolicyName: own-calls
          PolicyDocument:
            Version: '2012-10-17'
            Statement:
              # Finds whether the instance is still running. `usher:linger` needs no parameter.
              - Effect: Allow
                Action: ec2:DescribeInstances
                Resource: '*'
              # Finds the instance's volumes, for a document that asks for their ids.
              - !If
                - RunsCommands
                - Effect: Allow
                  Action: ec2:DescribeVolumes
                  Resource: '*'
                - !Ref AWS::NoValue
              # Reads a document's parameters and tags.
              - !If
                - RunsCommands
                - Effect: Allow
                  Action: ssm:DescribeDocument
                  Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:document/*
                - !Ref AWS::NoValue
              # Runs one of the account's own documents. The ARN of one of AWS's, such as AWS-RunShellScript, has
              # no account.
              - !If
                - RunsCommands
                - Effect: Allow
                  Action: ssm:SendCommand
                  Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:document/*
                  Condition:
                    StringEquals:
                      aws:ResourceTag/usher:managed-by: !Ref AWS::StackName
                - !Ref AWS::NoValue
              # The same call names the instance too.
              - !If
                - RunsCommands
                - Effect: Allow
                  Action: ssm:SendCommand
                  Resource: !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:instance/*
                  Condition:
                    StringEquals:
                      ssm:resourceTag/usher:managed-by: !Ref AWS::StackName
                - !Ref AWS::NoValue
              # Follows a command, and cancels it at its timeout. IAM can limit these calls to no resource.
              - !If
                - RunsCommands
                - Effect: Allow
                  Action:
                    - ssm:CancelCommand
                    - ssm:GetCommandInvocation
                    - ssm:ListCommandInvocations
                    - ssm:ListCommands
                  Resource: '*'
                - !Ref AWS::NoValue

  EnableZoneFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-enable-zone
      CodeUri: ../target/lambda/enable-zone.zip
      Role: !GetAtt EnableZoneRole.Arn
      Description: Extends balancers into an instance's zone

  EnableZoneRole:
    Type: AWS::IAM::Role
    Properties:
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundaryArn, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: '2012-10-17'
        Statement:
          - Effect: Allow
            Principal: {Service: lambda.amazonaws.com}
            Action: sts:AssumeRole
      ManagedPolicyArns:
        - !Ref FunctionLogsPolicy
        - !Ref StepPolicy
        - !Ref HeartbeatPolicy
        - !Ref QueuePolicy
      Policies:
        - PolicyName: own-calls
          PolicyDocument:
            Version: '2012-10-17'
            Statement:
              # Reads the load balancer's zones and tags, and chooses a subnet in the missing zone.
              - Effect: Allow
                Action:
                  - ec2:DescribeRouteTables
                  - ec2:DescribeSubnets
                  - ec2:DescribeVpcs
                  - elasticloadbalancing:DescribeLoadBalancers
                  - elasticloadbalancing:DescribeTags
                Resource: '*'
              # Finds the target groups of an ALB that would answer 503 in that zone.
              - Effect: Allow
                Action:
                  - ec2:DescribeInstances
                  - elasticloadbalancing:DescribeTargetGroupAttributes
                  - elasticloadbalancing:DescribeTargetGroups
                  - elasticloadbalancing:DescribeTargetHealth
                Resource: '*'
              # Adds the instance's zone to the load balancer.
              - Effect: Allow
                Action:
                  - elasticloadbalancing:AttachLoadBalancerToSubnets
                  - elasticloadbalancing:EnableAvailabilityZonesForLoadBalancer
                  - elasticloadbalancing:SetSubnets
                Resource: !Sub arn:${AWS::Partition}:elasticloadbalancing:${AWS::Region}:${AWS::AccountId}:loadbalancer/*
                Condition:
                  StringEquals:
                    aws:ResourceTag/usher:managed-by: !Ref AWS::StackName
              # ELB asks these of its callers. Usher makes none of these calls.
              - Effect: Allow
                Action:
                  - ec2:DescribeAccountAttributes
                  - ec2:DescribeInternetGateways
                  - ec2:DescribeSecurityGroups
                Resource: '*'

  RegisterFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-register
      CodeUri: ../target/lambda/register.zip
      Role: !GetAtt RegisterRole.Arn
      Description: Registers an instance and checks its health
      Environment:
        Variables:
          USHER_ALLOW_REFRESH_CANCEL: !Ref AllowRefreshCancel

  RegisterRole:
    Type: AWS::IAM::Role
    Properties:
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundaryArn, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: '2012-10-17'
        Statement:
          - Effect: Allow
            Principal: {Service: lambda.amazonaws.com}
            Action: sts:AssumeRole
      ManagedPolicyArns:
        - !Ref FunctionLogsPolicy
        - !Ref StepPolicy
        - !Ref HeartbeatPolicy
        - !Ref QueuePolicy
        - !Ref BatchPolicy
        - !Ref MembershipPolicy
      Policies:
        - PolicyName: own-calls
          PolicyDocument:
            Version: '2012-10-17'
            Statement:
              # Brings a member back from Standby.
              - Effect: Allow
                Action: autoscaling:ExitStandby
                Resource: !Sub arn:${AWS::Partition}:autoscaling:${AWS::Region}:${AWS::AccountId}:autoScalingGroup:*:autoScalingGroupName/*
                Condition:
                  StringEquals:
                    aws:ResourceTag/usher:managed-by: !Ref AWS::StackName
              # Checks that a zone is safe to add, for an ALB that needed a target there first.
              - Effect: Allow
                Action:
                  - ec2:DescribeRouteTables
                  - ec2:DescribeSubnets
                  - elasticloadbalancing:DescribeLoadBalancers
                  - elasticloadbalancing:DescribeTags
                  - elasticloadbalancing:DescribeTargetGroupAttributes
                  - elasticloadbalancing:DescribeTargetGroups
                Resource: '*'
              # Adds that zone.
              - Effect: Allow
                Action: elasticloadbalancing:SetSubnets
                Resource: !Sub arn:${AWS::Partition}:elasticloadbalancing:${AWS::Region}:${AWS::AccountId}:loadbalancer/app/*
                Condition:
                  StringEquals:
                    aws:ResourceTag/usher:managed-by: !Ref AWS::StackName
              # Finds the instance refresh that launched a member that fails its health checks, and whether the
              # group is above its desired capacity.
              - !If
                - CancelsRefreshes
                - Effect: Allow
                  Action:
                    - autoscaling:DescribeAutoScalingGroups
                    - autoscaling:DescribeInstanceRefreshes
                  Resource: '*'
                - !Ref AWS::NoValue
              # Cancels that refresh.
              - !If
                - CancelsRefreshes
                - Effect: Allow
                  Action: autoscaling:CancelInstanceRefresh
                  Resource: !Sub arn:${AWS::Partition}:autoscaling:${AWS::Region}:${AWS::AccountId}:autoScalingGroup:*:autoScalingGroupName/*
                  Condition:
                    StringEquals:
                      aws:ResourceTag/usher:managed-by: !Ref AWS::StackName
                - !Ref AWS::NoValue
              # ELB asks this of its callers. Usher does not make this call.
              - Effect: Allow
                Action: ec2:DescribeSecurityGroups
                Resource: '*'

  DeregisterFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-deregister
      CodeUri: ../target/lambda/deregister.zip
      Role: !GetAtt DeregisterRole.Arn
      Description: Deregisters an instance and follows its drain

  DeregisterRole:
    Type: AWS::IAM::Role
    Properties:
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundaryArn, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: '2012-10-17'
        Statement:
          - Effect: Allow
            Principal: {Service: lambda.amazonaws.com}
            Action: sts:AssumeRole
      ManagedPolicyArns:
        - !Ref FunctionLogsPolicy
        - !Ref StepPolicy
        - !Ref HeartbeatPolicy
        - !Ref QueuePolicy
        - !Ref BatchPolicy
        - !Ref MembershipPolicy
      Policies:
        - PolicyName: own-calls
          PolicyDocument:
            Version: '2012-10-17'
            Statement:
              # Moves a member into Standby, so that its group does not replace it while it is out.
              - Effect: Allow
                Action: autoscaling:EnterStandby
                Resource: !Sub arn:${AWS::Partition}:autoscaling:${AWS::Region}:${AWS::AccountId}:autoScalingGroup:*:autoScalingGroupName/*
                Condition:
                  StringEquals:
                    aws:ResourceTag/usher:managed-by: !Ref AWS::StackName
              # Counts the healthy instances that would remain, and finds which instance has an IP target's
              # address.
              - Effect: Allow
                Action:
                  - autoscaling:DescribeAutoScalingGroups
                  - ec2:DescribeNetworkInterfaces
                Resource: '*'

  ReleaseHookFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-release-hook
      CodeUri: ../target/lambda/release-hook.zip
      Role: !GetAtt ReleaseHookRole.Arn
      Description: Completes the lifecycle action
      Environment:
        Variables:
          USHER_ALLOW_COMMANDS: !Ref AllowCommands

  ReleaseHookRole:
    Type: AWS::IAM::Role
    Properties:
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundaryArn, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: '2012-10-17'
        Statement:
          - Effect: Allow
            Principal: {Service: lambda.amazonaws.com}
            Action: sts:AssumeRole
      ManagedPolicyArns:
        - !Ref FunctionLogsPolicy
        - !Ref HeartbeatPolicy
        - !Ref QueuePolicy
      Policies:
        - PolicyName: own-calls
          PolicyDocument:
            Version: '2012-10-17'
            Statement:
              # Finds whether the instance is still waiting, if Auto Scaling does not know the lifecycle action.
              - Effect: Allow
                Action: autoscaling:DescribeAutoScalingInstances
                Resource: '*'
              # Completes the lifecycle action.
              - Effect: Allow
                Action: autoscaling:CompleteLifecycleAction
                Resource: !Sub arn:${AWS::Partition}:autoscaling:${AWS::Region}:${AWS::AccountId}:autoScalingGroup:*:autoScalingGroupName/*
              # Starts the queue of completions, when Auto Scaling throttles them.
              - Effect: Allow
                Action: dynamodb:PutItem
                Resource: !GetAtt Table.Arn
              # Finds whether a command is still running, after `run-command` has crashed.
              - !If
                - RunsCommands
                - Effect: Allow
                  Action: dynamodb:GetItem
                  Resource: !GetAtt Table.Arn
                - !Ref AWS::NoValue
              # Finds whether that command's instance is still running.
              - !If
                - RunsCommands
                - Effect: Allow
                  Action: ec2:DescribeInstances
                  Resource: '*'
                - !Ref AWS::NoValue
              # Follows that command, and cancels it at its timeout. IAM can limit these calls to no resource.
              - !If
                - RunsCommands
                - Effect: Allow
                  Action:
                    - ssm:CancelCommand
                    - ssm:GetCommandInvocation
                    - ssm:ListCommandInvocations
                    - ssm:ListCommands
                  Resource: '*'
                - !Ref AWS::NoValue
              # DynamoDB decrypts the table in the role's name.
              - !If
                - HasKey
                - Effect: Allow
                  Action: kms:Decrypt
                  Resource: !Ref KmsKeyArn
                  Condition:
                    StringEquals:
                      kms:ViaService: !Sub dynamodb.${AWS::Region}.amazonaws.com
                - !Ref AWS::NoValue

  VerifyHealthCheckFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-verify-health-check
      CodeUri: ../target/lambda/verify-health-check.zip
      Role: !GetAtt VerifyHealthCheckRole.Arn
      Description: Compares a group's health checks with what they should be, and corrects them if allowed
      Environment:
        Variables:
          USHER_ALLOW_HEALTH_CHECK_FIX: !Ref AllowHealthCheckFix

  VerifyHealthCheckRole:
    Type: AWS::IAM::Role
    Properties:
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundaryArn, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: '2012-10-17'
        Statement:
          - Effect: Allow
            Principal: {Service: lambda.amazonaws.com}
            Action: sts:AssumeRole
      ManagedPolicyArns:
        - !Ref FunctionLogsPolicy
        - !Ref StepPolicy
      Policies:
        - PolicyName: own-calls
          PolicyDocument:
            Version: '2012-10-17'
            Statement:
              # Reads the group's health check type and grace period.
              - Effect: Allow
                Action: autoscaling:DescribeAutoScalingGroups
                Resource: '*'
              # Reads the balancers' health checks, so that `ensure` can warn of a grace period that is too short.
              - Effect: Allow
                Action:
                  - elasticloadbalancing:DescribeLoadBalancers
                  - elasticloadbalancing:DescribeTargetGroups
                Resource: '*'
              # Reads the members' health before a change that could have them replaced.
              - !If
                - FixesHealthChecks
                - Effect: Allow
                  Action:
                    - elasticloadbalancing:DescribeInstanceHealth
                    - elasticloadbalancing:DescribeTargetHealth
                  Resource: '*'
                - !Ref AWS::NoValue
              # Corrects the health check type and the grace period.
              - !If
                - FixesHealthChecks
                - Effect: Allow
                  Action: autoscaling:UpdateAutoScalingGroup
                  Resource: !Sub arn:${AWS::Partition}:autoscaling:${AWS::Region}:${AWS::AccountId}:autoScalingGroup:*:autoScalingGroupName/*
                  Condition:
                    StringEquals:
                      aws:ResourceTag/usher:managed-by: !Ref AWS::StackName
                - !Ref AWS::NoValue
              # Usher does not make this call. AWS may try it as a dry run when a group is updated.
              - !If
                - HasLaunchPermissions
                - Effect: Allow
                  Action: ec2:RunInstances
                  Resource: !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:*:*
                - !Ref AWS::NoValue
              # Usher does not make this call. AWS may try it as a dry run when a group is updated.
              - !If
                - HasLaunchPermissions
                - Effect: Allow
                  Action: ec2:CreateTags
                  Resource: !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:*
                  Condition:
                    StringEquals:
                      ec2:CreateAction: RunInstances
                - !Ref AWS::NoValue
              # Usher does not make this call. AWS may try it as a dry run when a group is updated.
              - !If
                - HasLaunchPermissions
                - Effect: Allow
                  Action: iam:PassRole
                  Resource: !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:role/*
                  Condition:
                    StringLike:
                      iam:PassedToService: ec2.amazonaws.com*
                - !Ref AWS::NoValue
              # ELB asks these of its callers. Usher makes none of these calls.
              - Effect: Allow
                Action: ec2:DescribeSecurityGroups
                Resource: '*'
              # ELB asks these of its callers. Usher makes none of these calls.
              - !If
                - FixesHealthChecks
                - Effect: Allow
                  Action:
                    - ec2:DescribeClassicLinkInstances
                    - ec2:DescribeInstances
                  Resource: '*'
                - !Ref AWS::NoValue

  ReportFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-report
      CodeUri: ../target/lambda/report.zip
      Role: !GetAtt ReportRole.Arn
      Description: Ends a workflow with its report, and sends a notification if that needs attention
      Environment:
        Variables:
          USHER_TOPIC: !If [OwnsAlarmTopic, !Ref AlarmTopic, !Ref AlarmTopicArn]
          USHER_NOTIFICATION_FORMAT: !Ref NotificationFormat

  ReportRole:
    Type: AWS::IAM::Role
    Properties:
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundaryArn, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: '2012-10-17'
        Statement:
          - Effect: Allow
            Principal: {Service: lambda.amazonaws.com}
            Action: sts:AssumeRole
      ManagedPolicyArns:
        - !Ref FunctionLogsPolicy
        - !Ref StepPolicy
        - !Ref NotifyPolicy
      Policies:
        - PolicyName: own-calls
          PolicyDocument:
            Version: '2012-10-17'
            Statement:
              # Finds whether a write that was never read back took effect. Usher does not make the EC2 calls,
              # which ELB asks of its callers.
              - Effect: Allow
                Action:
                  - autoscaling:DescribeAutoScalingInstances
                  - ec2:DescribeClassicLinkInstances
                  - ec2:DescribeInstances
                  - ec2:DescribeSecurityGroups
                  - elasticloadbalancing:DescribeInstanceHealth
                  - elasticloadbalancing:DescribeLoadBalancers
                  - elasticloadbalancing:DescribeTargetHealth
                Resource: '*'

  EnsureBalancerFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-ensure-balancer
      CodeUri: ../target/lambda/ensure-balancer.zip
      Role: !GetAtt EnsureBalancerRole.Arn
      Description: Creates or completes a Classic ELB
      Environment:
        Variables:
          USHER_ALLOW_BALANCERS: !Ref AllowBalancers

  EnsureBalancerRole:
    Type: AWS::IAM::Role
    Properties:
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundaryArn, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: '2012-10-17'
        Statement:
          - Effect: Allow
            Principal: {Service: lambda.amazonaws.com}
            Action: sts:AssumeRole
      ManagedPolicyArns:
        - !Ref FunctionLogsPolicy
        - !Ref StepPolicy
      Policies:
        - PolicyName: own-calls
          PolicyDocument:
            Version: '2012-10-17'
            Statement:
              # Compares the Classic ELB with the input, and checks the subnets and instances that the input
              # names.
              - Effect: Allow
                Action:
                  - ec2:DescribeInstances
                  - ec2:DescribeSubnets
                  - ec2:DescribeVpcs
                  - elasticloadbalancing:DescribeLoadBalancerAttributes
                  - elasticloadbalancing:DescribeLoadBalancers
                  - elasticloadbalancing:DescribeTags
                Resource: '*'
              # Creates a Classic ELB, which must carry the opt-in tag.
              - !If
                - EnsuresBalancers
                - Effect: Allow
                  Action: elasticloadbalancing:CreateLoadBalancer
                  Resource: !Sub arn:${AWS::Partition}:elasticloadbalancing:${AWS::Region}:${AWS::AccountId}:loadbalancer/*
                  Condition:
                    StringEquals:
                      aws:RequestTag/usher:managed-by: !Ref AWS::StackName
                - !Ref AWS::NoValue
              # Tags a new balancer only as it is created, so that the role cannot opt in someone else's
              # balancer.
              - !If
                - EnsuresBalancers
                - Effect: Allow
                  Action: elasticloadbalancing:AddTags
                  Resource: !Sub arn:${AWS::Partition}:elasticloadbalancing:${AWS::Region}:${AWS::AccountId}:loadbalancer/*
                  Condition:
                    StringEquals:
                      aws:RequestTag/usher:managed-by: !Ref AWS::StackName
                      elasticloadbalancing:CreateAction: CreateLoadBalancer
                - !Ref AWS::NoValue
              # Adds what the Classic ELB lacks.
              - !If
                - EnsuresBalancers
                - Effect: Allow
                  Action:
                    - elasticloadbalancing:AddTags
                    - elasticloadbalancing:ApplySecurityGroupsToLoadBalancer
                    - elasticloadbalancing:AttachLoadBalancerToSubnets
                    - elasticloadbalancing:ConfigureHealthCheck
                    - elasticloadbalancing:CreateLoadBalancerListeners
                    - elasticloadbalancing:EnableAvailabilityZonesForLoadBalancer
                    - elasticloadbalancing:ModifyLoadBalancerAttributes
                    - elasticloadbalancing:RegisterInstancesWithLoadBalancer
                  Resource: !Sub arn:${AWS::Partition}:elasticloadbalancing:${AWS::Region}:${AWS::AccountId}:loadbalancer/*
                  Condition:
                    StringEquals:
                      aws:ResourceTag/usher:managed-by: !Ref AWS::StackName
                - !Ref AWS::NoValue
              # Finds the groups for which the input's health check or draining time is too slow, to warn of
              # them.
              - Effect: Allow
                Action: autoscaling:DescribeAutoScalingGroups
                Resource: '*'
              # ELB asks these of its callers. Usher makes none of these calls.
              - Effect: Allow
                Action:
                  - ec2:DescribeSecurityGroups
                Resource: '*'
              # ELB asks these of its callers. Usher makes none of these calls.
              - !If
                - EnsuresBalancers
                - Effect: Allow
                  Action:
                    - ec2:DescribeAccountAttributes
                    - ec2:DescribeClassicLinkInstances
                    - ec2:DescribeInternetGateways
                    - ec2:DescribeVpcClassicLink
                  Resource: '*'
                - !Ref AWS::NoValue

  # ---- State machines ----

  LaunchMachine:
    Type: AWS::Serverless::StateMachine
    Properties:
      Name: !Sub ${AWS::StackName}-launch
      Type: STANDARD
      DefinitionUri: state-machines/launch.asl.json
      DefinitionSubstitutions:
        Partition: !Ref AWS::Partition
        ResolveFunction: !GetAtt ResolveFunction.Arn
        AttachVolumesFunction: !GetAtt AttachVolumesFunction.Arn
        RunCommandFunction: !GetAtt RunCommandFunction.Arn
        EnableZoneFunction: !GetAtt EnableZoneFunction.Arn
        RegisterFunction: !GetAtt RegisterFunction.Arn
        DeregisterFunction: !GetAtt DeregisterFunction.Arn
        ReleaseHookFunction: !GetAtt ReleaseHookFunction.Arn
        VerifyHealthCheckFunction: !GetAtt VerifyHealthCheckFunction.Arn
        ReportFunction: !GetAtt ReportFunction.Arn
      Role: !GetAtt LaunchMachineRole.Arn
      Logging:
        Level: ERROR
        IncludeExecutionData: false
        Destinations:
          - CloudWatchLogsLogGroup: {LogGroupArn: !GetAtt MachineLogs.Arn}

  LaunchMachineRole:
    Type: AWS::IAM::Role
    Properties:
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundaryArn, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: '2012-10-17'
        Statement:
          - Effect: Allow
            Principal: {Service: states.amazonaws.com}
            Action: sts:AssumeRole
      ManagedPolicyArns:
        - !Ref LogDeliveryPolicy
      Policies:
        - PolicyName: own-calls
          PolicyDocument:
            Version: '2012-10-17'
            Statement:
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource:
                  - !GetAtt ResolveFunction.Arn
                  - !GetAtt AttachVolumesFunction.Arn
                  - !GetAtt RunCommandFunction.Arn
                  - !GetAtt EnableZoneFunction.Arn
                  - !GetAtt RegisterFunction.Arn
                  - !GetAtt DeregisterFunction.Arn
                  - !GetAtt ReleaseHookFunction.Arn
                  - !GetAtt VerifyHealthCheckFunction.Arn
                  - !GetAtt ReportFunction.Arn

  TerminateMachine:
    Type: AWS::Serverless::StateMachine
    Properties:
      Name: !Sub ${AWS::StackName}-terminate
      Type: STANDARD
      DefinitionUri: state-machines/terminate.asl.json
      DefinitionSubstitutions:
        Partition: !Ref AWS::Partition
        ResolveFunction: !GetAtt ResolveFunction.Arn
        DeregisterFunction: !GetAtt DeregisterFunction.Arn
        RunCommandFunction: !GetAtt RunCommandFunction.Arn
        ReleaseHookFunction: !GetAtt ReleaseHookFunction.Arn
        ReportFunction: !GetAtt ReportFunction.Arn
      Role: !GetAtt TerminateMachineRole.Arn
      Logging:
        Level: ERROR
        IncludeExecutionData: false
        Destinations:
          - CloudWatchLogsLogGroup: {LogGroupArn: !GetAtt MachineLogs.Arn}

  TerminateMachineRole:
    Type: AWS::IAM::Role
    Properties:
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundaryArn, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: '2012-10-17'
        Statement:
          - Effect: Allow
            Principal: {Service: states.amazonaws.com}
            Action: sts:AssumeRole
      ManagedPolicyArns:
        - !Ref LogDeliveryPolicy
      Policies:
        - PolicyName: own-calls
          PolicyDocument:
            Version: '2012-10-17'
            Statement:
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource:
                  - !GetAtt ResolveFunction.Arn
                  - !GetAtt DeregisterFunction.Arn
                  - !GetAtt RunCommandFunction.Arn
                  - !GetAtt ReleaseHookFunction.Arn
                  - !GetAtt ReportFunction.Arn

  RegisterMachine:
    Type: AWS::Serverless::StateMachine
    Properties:
      Name: !Sub ${AWS::StackName}-register
      Type: STANDARD
      DefinitionUri: state-machines/register.asl.json
      DefinitionSubstitutions:
        Partition: !Ref AWS::Partition
        ResolveFunction: !GetAtt ResolveFunction.Arn
        RunCommandFunction: !GetAtt RunCommandFunction.Arn
        EnableZoneFunction: !GetAtt EnableZoneFunction.Arn
        RegisterFunction: !GetAtt RegisterFunction.Arn
        DeregisterFunction: !GetAtt DeregisterFunction.Arn
        ReportFunction: !GetAtt ReportFunction.Arn
      Role: !GetAtt RegisterMachineRole.Arn
      Logging:
        Level: ERROR
        IncludeExecutionData: false
        Destinations:
          - CloudWatchLogsLogGroup: {LogGroupArn: !GetAtt MachineLogs.Arn}

  RegisterMachineRole:
    Type: AWS::IAM::Role
    Properties:
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundaryArn, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: '2012-10-17'
        Statement:
          - Effect: Allow
            Principal: {Service: states.amazonaws.com}
            Action: sts:AssumeRole
      ManagedPolicyArns:
        - !Ref LogDeliveryPolicy
      Policies:
        - PolicyName: own-calls
          PolicyDocument:
            Version: '2012-10-17'
            Statement:
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource:
                  - !GetAtt ResolveFunction.Arn
                  - !GetAtt RunCommandFunction.Arn
                  - !GetAtt EnableZoneFunction.Arn
                  - !GetAtt RegisterFunction.Arn
                  - !GetAtt DeregisterFunction.Arn
                  - !GetAtt ReportFunction.Arn

  DeregisterMachine:
    Type: AWS::Serverless::StateMachine
    Properties:
      Name: !Sub ${AWS::StackName}-deregister
      Type: STANDARD
      DefinitionUri: state-machines/deregister.asl.json
      DefinitionSubstitutions:
        Partition: !Ref AWS::Partition
        ResolveFunction: !GetAtt ResolveFunction.Arn
        DeregisterFunction: !GetAtt DeregisterFunction.Arn
        RunCommandFunction: !GetAtt RunCommandFunction.Arn
        ReportFunction: !GetAtt ReportFunction.Arn
      Role: !GetAtt DeregisterMachineRole.Arn
      Logging:
        Level: ERROR
        IncludeExecutionData: false
        Destinations:
          - CloudWatchLogsLogGroup: {LogGroupArn: !GetAtt MachineLogs.Arn}

  DeregisterMachineRole:
    Type: AWS::IAM::Role
    Properties:
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundaryArn, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: '2012-10-17'
        Statement:
          - Effect: Allow
            Principal: {Service: states.amazonaws.com}
            Action: sts:AssumeRole
      ManagedPolicyArns:
        - !Ref LogDeliveryPolicy
      Policies:
        - PolicyName: own-calls
          PolicyDocument:
            Version: '2012-10-17'
            Statement:
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource:
                  - !GetAtt ResolveFunction.Arn
                  - !GetAtt DeregisterFunction.Arn
                  - !GetAtt RunCommandFunction.Arn
                  - !GetAtt ReportFunction.Arn

  EnsureMachine:
    Type: AWS::Serverless::StateMachine
    Properties:
      Name: !Sub ${AWS::StackName}-ensure
      Type: STANDARD
      DefinitionUri: state-machines/ensure.asl.json
      DefinitionSubstitutions:
        Partition: !Ref AWS::Partition
        ResolveFunction: !GetAtt ResolveFunction.Arn
        AttachVolumesFunction: !GetAtt AttachVolumesFunction.Arn
        VerifyHealthCheckFunction: !GetAtt VerifyHealthCheckFunction.Arn
        EnsureBalancerFunction: !GetAtt EnsureBalancerFunction.Arn
        ReportFunction: !GetAtt ReportFunction.Arn
      Role: !GetAtt EnsureMachineRole.Arn
      Logging:
        Level: ERROR
        IncludeExecutionData: false
        Destinations:
          - CloudWatchLogsLogGroup: {LogGroupArn: !GetAtt MachineLogs.Arn}

  EnsureMachineRole:
    Type: AWS::IAM::Role
    Properties:
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundaryArn, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: '2012-10-17'
        Statement:
          - Effect: Allow
            Principal: {Service: states.amazonaws.com}
            Action: sts:AssumeRole
      ManagedPolicyArns:
        - !Ref LogDeliveryPolicy
      Policies:
        - PolicyName: own-calls
          PolicyDocument:
            Version: '2012-10-17'
            Statement:
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource:
                  - !GetAtt ResolveFunction.Arn
                  - !GetAtt AttachVolumesFunction.Arn
                  - !GetAtt VerifyHealthCheckFunction.Arn
                  - !GetAtt EnsureBalancerFunction.Arn
                  - !GetAtt ReportFunction.Arn

  # ---- Alarms ----

  # CloudWatch cannot publish to a topic under the AWS managed key, whose policy cannot admit it.
  AlarmKey:
    Type: AWS::KMS::Key
    Condition: OwnsAlarmKey
    Properties:
      Description: !Sub Encrypts the alarm topic of ${AWS::StackName}
      EnableKeyRotation: true
      PendingWindowInDays: 7
      KeyPolicy:
        Version: '2012-10-17'
        Statement:
          - Effect: Allow
            Principal:
              AWS: !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:root
            Action: kms:*
            Resource: '*'
          - Effect: Allow
            Principal: {Service: cloudwatch.amazonaws.com}
            Action:
              - kms:Decrypt
              - kms:GenerateDataKey*
            Resource: '*'

  AlarmTopic:
    Type: AWS::SNS::Topic
    Condition: OwnsAlarmTopic
    Properties:
      TopicName: !Sub ${AWS::StackName}-alarms
      KmsMasterKeyId: !If [OwnsAlarmKey, !Ref AlarmKey, !Ref KmsKeyArn]

  # Catches executions that ended without a report. The ExecutionsFailed metric will not do: it
  # also counts refused requests, which need no alarm. The report function counts other failures.
  UnreportedRule:
    Type: AWS::Events::Rule
    Properties:
      Description: Executions that ended without a report
      EventPattern:
        source: [aws.states]
        detail-type: [Step Functions Execution Status Change]
        detail:
          stateMachineArn:
            - !Ref LaunchMachine
            - !Ref TerminateMachine
            - !Ref RegisterMachine
            - !Ref DeregisterMachine
            - !Ref EnsureMachine
          $or:
            - status: [TIMED_OUT]
            - status: [FAILED]
              error: [{prefix: States.}]
            - status: [FAILED]
              cause: [{suffix: 'the input of each state holds the changes so far."}}'}]
      Targets:
        - Id: unreported
          Arn: !GetAtt UnreportedQueue.Arn
          DeadLetterConfig: {Arn: !GetAtt DeadLetterQueue.Arn}

  UnreportedQueue:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: !Sub ${AWS::StackName}-unreported
      MessageRetentionPeriod: 1209600
      SqsManagedSseEnabled: !If [HasKey, !Ref AWS::NoValue, true]
      KmsMasterKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]

  UnreportedQueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref UnreportedQueue]
      PolicyDocument:
        Version: '2012-10-17'
        Statement:
          - Effect: Allow
            Principal: {Service: events.amazonaws.com}
            Action: sqs:SendMessage
            Resource: !GetAtt UnreportedQueue.Arn
            Condition:
              ArnEquals:
                aws:SourceArn: !GetAtt UnreportedRule.Arn

  FailedWorkflowsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-failed-workflows
      AlarmDescription: A workflow needs attention. See Usher's runbook.
      AlarmActions: [!If [OwnsAlarmTopic, !Ref AlarmTopic, !Ref AlarmTopicArn]]
      OKActions: [!If [OwnsAlarmTopic, !Ref AlarmTopic, !Ref AlarmTopicArn]]
      ComparisonOperator: GreaterThanOrEqualToThreshold
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      Namespace: Usher
      MetricName: FailedWorkflows
      Dimensions:
        - {Name: Stack, Value: !Ref AWS::StackName}
      Statistic: Maximum
      Period: 900
      Threshold: 1

  OldWaitAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-old-wait
      AlarmDescription: An execution has waited for a long time. See Usher's runbook.
      AlarmActions: [!If [OwnsAlarmTopic, !Ref AlarmTopic, !Ref AlarmTopicArn]]
      OKActions: [!If [OwnsAlarmTopic, !Ref AlarmTopic, !Ref AlarmTopicArn]]
      ComparisonOperator: GreaterThanOrEqualToThreshold
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      Namespace: Usher
      MetricName: WaitSeconds
      Dimensions:
        - {Name: Stack, Value: !Ref AWS::StackName}
      Statistic: Maximum
      Period: 900
      Threshold: !Ref OldWaitSeconds

  ForgottenHoldAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-forgotten-hold
      AlarmDescription: An instance has been kept out of its load balancers for a long time. See Usher's runbook.
      AlarmActions: [!If [OwnsAlarmTopic, !Ref AlarmTopic, !Ref AlarmTopicArn]]
      OKActions: [!If [OwnsAlarmTopic, !Ref AlarmTopic, !Ref AlarmTopicArn]]
      ComparisonOperator: GreaterThanOrEqualToThreshold
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      Namespace: Usher
      MetricName: HoldSeconds
      Dimensions:
        - {Name: Stack, Value: !Ref AWS::StackName}
      Statistic: Maximum
      Period: 900
      Threshold: !Ref ForgottenHoldSeconds

  OldPauseAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-old-pause
      AlarmDescription: Usher has been paused for a long time, so unattached balancers get no new members. See Usher's runbook.
      AlarmActions: [!If [OwnsAlarmTopic, !Ref AlarmTopic, !Ref AlarmTopicArn]]
      OKActions: [!If [OwnsAlarmTopic, !Ref AlarmTopic, !Ref AlarmTopicArn]]
      ComparisonOperator: GreaterThanOrEqualToThreshold
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      Namespace: Usher
      MetricName: PauseSeconds
      Dimensions:
        - {Name: Stack, Value: !Ref AWS::StackName}
      Statistic: Maximum
      Period: 900
      Threshold: !Ref OldPauseSeconds

  AbandonBrakeAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-abandon-brake
      AlarmDescription: Launches keep failing. The ABANDON limit is reached, so they now continue. See Usher's runbook.
      AlarmActions: [!If [OwnsAlarmTopic, !Ref AlarmTopic, !Ref AlarmTopicArn]]
      OKActions: [!If [OwnsAlarmTopic, !Ref AlarmTopic, !Ref AlarmTopicArn]]
      ComparisonOperator: GreaterThanOrEqualToThreshold
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      Namespace: Usher
      MetricName: AbandonBrake
      Dimensions:
        - {Name: Stack, Value: !Ref AWS::StackName}
      Statistic: Maximum
      Period: 900
      Threshold: 1

  ReplacementNotServingAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-replacement-not-serving
      AlarmDescription: The last healthy instances stay registered, because no replacement is healthy. See Usher's runbook.
      AlarmActions: [!If [OwnsAlarmTopic, !Ref AlarmTopic, !Ref AlarmTopicArn]]
      OKActions: [!If [OwnsAlarmTopic, !Ref AlarmTopic, !Ref AlarmTopicArn]]
      ComparisonOperator: GreaterThanOrEqualToThreshold
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      Namespace: Usher
      MetricName: KeptForReplacementSeconds
      Dimensions:
        - {Name: Stack, Value: !Ref AWS::StackName}
      Statistic: Maximum
      Period: 300
      Threshold: 300

  HealthCheckMismatchAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-health-check-mismatch
      AlarmDescription: A group has the wrong health check type. See Usher's runbook.
      AlarmActions: [!If [OwnsAlarmTopic, !Ref AlarmTopic, !Ref AlarmTopicArn]]
      OKActions: [!If [OwnsAlarmTopic, !Ref AlarmTopic, !Ref AlarmTopicArn]]
      ComparisonOperator: GreaterThanOrEqualToThreshold
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      Namespace: Usher
      MetricName: HealthCheckMismatches
      Dimensions:
        - {Name: Stack, Value: !Ref AWS::StackName}
      Statistic: Maximum
      Period: 86400
      Threshold: 1

  RepairsGivenUpAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-repairs-given-up
      AlarmDescription: Something keeps undoing the repairs of an instance. See Usher's runbook.
      AlarmActions: [!If [OwnsAlarmTopic, !Ref AlarmTopic, !Ref AlarmTopicArn]]
      OKActions: [!If [OwnsAlarmTopic, !Ref AlarmTopic, !Ref AlarmTopicArn]]
      ComparisonOperator: GreaterThanOrEqualToThreshold
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      Namespace: Usher
      MetricName: RepairsGivenUp
      Dimensions:
        - {Name: Stack, Value: !Ref AWS::StackName}
      Statistic: Maximum
      Period: 900
      Threshold: 1

  SweepProblemsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-sweep-problems
      AlarmDescription: A sweep found something that it may not or cannot repair. See Usher's runbook.
      AlarmActions: [!If [OwnsAlarmTopic, !Ref AlarmTopic, !Ref AlarmTopicArn]]
      OKActions: [!If [OwnsAlarmTopic, !Ref AlarmTopic, !Ref AlarmTopicArn]]
      ComparisonOperator: GreaterThanOrEqualToThreshold
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      Namespace: Usher
      MetricName: SweepProblems
      Dimensions:
        - {Name: Stack, Value: !Ref AWS::StackName}
      Statistic: Maximum
      Period: 900
      Threshold: 1

  RollLeftSuspendedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-roll-left-suspended
      AlarmDescription: A roll has stopped, and its group still has processes suspended. See Usher's runbook.
      AlarmActions: [!If [OwnsAlarmTopic, !Ref AlarmTopic, !Ref AlarmTopicArn]]
      OKActions: [!If [OwnsAlarmTopic, !Ref AlarmTopic, !Ref AlarmTopicArn]]
      ComparisonOperator: GreaterThanOrEqualToThreshold
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      Namespace: Usher
      MetricName: RollsLeftSuspended
      Dimensions:
        - {Name: Stack, Value: !Ref AWS::StackName}
      Statistic: Maximum
      Period: 900
      Threshold: 1

  # A sweep that never runs publishes nothing, so missing data must raise this alarm.
  NoFullSweepAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-no-full-sweep
      AlarmDescription: The sweep has not completed a full pass for an hour. See Usher's runbook.
      AlarmActions: [!If [OwnsAlarmTopic, !Ref AlarmTopic, !Ref AlarmTopicArn]]
      OKActions: [!If [OwnsAlarmTopic, !Ref AlarmTopic, !Ref AlarmTopicArn]]
      ComparisonOperator: LessThanThreshold
      EvaluationPeriods: 12
      TreatMissingData: breaching
      Namespace: Usher
      MetricName: SweepPasses
      Dimensions:
        - {Name: Stack, Value: !Ref AWS::StackName}
      Statistic: Sum
      Period: 300
      Threshold: 1

  DeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-dead-letters
      AlarmDescription: An event could not be delivered or handled. See Usher's runbook.
      AlarmActions: [!If [OwnsAlarmTopic, !Ref AlarmTopic, !Ref AlarmTopicArn]]
      OKActions: [!If [OwnsAlarmTopic, !Ref AlarmTopic, !Ref AlarmTopicArn]]
      ComparisonOperator: GreaterThanOrEqualToThreshold
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions:
        - {Name: QueueName, Value: !GetAtt DeadLetterQueue.QueueName}
      Statistic: Maximum
      Period: 900
      Threshold: 1

  ReportsLostAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-reports-lost
      AlarmDescription: The report function is failing. See Usher's runbook.
      AlarmActions: [!If [OwnsAlarmTopic, !Ref AlarmTopic, !Ref AlarmTopicArn]]
      OKActions: [!If [OwnsAlarmTopic, !Ref AlarmTopic, !Ref AlarmTopicArn]]
      ComparisonOperator: GreaterThanOrEqualToThreshold
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions:
        - {Name: FunctionName, Value: !Ref ReportFunction}
      Statistic: Maximum
      Period: 900
      Threshold: 1

  UnreportedExecutionsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-unreported-executions
      AlarmDescription: An execution ended without a report, and may have left its hook open. See Usher's runbook.
      AlarmActions: [!If [OwnsAlarmTopic, !Ref AlarmTopic, !Ref AlarmTopicArn]]
      OKActions: [!If [OwnsAlarmTopic, !Ref AlarmTopic, !Ref AlarmTopicArn]]
      ComparisonOperator: GreaterThanOrEqualToThreshold
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions:
        - {Name: QueueName, Value: !GetAtt UnreportedQueue.QueueName}
      Statistic: Maximum
      Period: 900
      Threshold: 1

  # Throttling raises an alarm if it occurs in three minutes out of five, because retries absorb a
  # short burst. Other alarms cover the remaining functions: a throttled step counts as a crash,
  # and a throttled sweep completes no pass.
  OnLifecycleThrottledAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-on-lifecycle-throttled
      AlarmDescription: Lambda keeps throttling the on-lifecycle function. See Usher's runbook.
      AlarmActions: [!If [OwnsAlarmTopic, !Ref AlarmTopic, !Ref AlarmTopicArn]]
      OKActions: [!If [OwnsAlarmTopic, !Ref AlarmTopic, !Ref AlarmTopicArn]]
      ComparisonOperator: GreaterThanOrEqualToThreshold
      EvaluationPeriods: 5
      DatapointsToAlarm: 3
      TreatMissingData: notBreaching
      Namespace: AWS/Lambda
      MetricName: Throttles
      Dimensions:
        - {Name: FunctionName, Value: !Ref OnLifecycleFunction}
      Statistic: Sum
      Period: 60
      Threshold: 1

  OnStateChangeThrottledAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-on-state-change-throttled
      AlarmDescription: Lambda keeps throttling the on-state-change function. See Usher's runbook.
      AlarmActions: [!If [OwnsAlarmTopic, !Ref AlarmTopic, !Ref AlarmTopicArn]]
      OKActions: [!If [OwnsAlarmTopic, !Ref AlarmTopic, !Ref AlarmTopicArn]]
      ComparisonOperator: GreaterThanOrEqualToThreshold
      EvaluationPeriods: 5
      DatapointsToAlarm: 3
      TreatMissingData: notBreaching
      Namespace: AWS/Lambda
      MetricName: Throttles
      Dimensions:
        - {Name: FunctionName, Value: !Ref OnStateChangeFunction}
      Statistic: Sum
      Period: 60
      Threshold: 1

  LaunchThrottledAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-launch-throttled
      AlarmDescription: Step Functions keeps throttling the launch machine. See Usher's runbook.
      AlarmActions: [!If [OwnsAlarmTopic, !Ref AlarmTopic, !Ref AlarmTopicArn]]
      OKActions: [!If [OwnsAlarmTopic, !Ref AlarmTopic, !Ref AlarmTopicArn]]
      ComparisonOperator: GreaterThanOrEqualToThreshold
      EvaluationPeriods: 5
      DatapointsToAlarm: 3
      TreatMissingData: notBreaching
      Namespace: AWS/States
      MetricName: ExecutionThrottled
      Dimensions:
        - {Name: StateMachineArn, Value: !Ref LaunchMachine}
      Statistic: Sum
      Period: 60
      Threshold: 1

  TerminateThrottledAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-terminate-throttled
      AlarmDescription: Step Functions keeps throttling the terminate machine. See Usher's runbook.
      AlarmActions: [!If [OwnsAlarmTopic, !Ref AlarmTopic, !Ref AlarmTopicArn]]
      OKActions: [!If [OwnsAlarmTopic, !Ref AlarmTopic, !Ref AlarmTopicArn]]
      ComparisonOperator: GreaterThanOrEqualToThreshold
      EvaluationPeriods: 5
      DatapointsToAlarm: 3
      TreatMissingData: notBreaching
      Namespace: AWS/States
      MetricName: ExecutionThrottled
      Dimensions:
        - {Name: StateMachineArn, Value: !Ref TerminateMachine}
      Statistic: Sum
      Period: 60
      Threshold: 1

  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Properties:
      DashboardName: !Sub ${AWS::StackName}-${AWS::Region}
      DashboardBody: !Sub |
        {"widgets": [
          {"type": "metric", "x": 0, "y": 0, "width": 12, "height": 6, "properties": {
            "title": "Workflows", "region": "${AWS::Region}", "stat": "Sum", "period": 300, "metrics": [
              ["Usher", "Workflows", "Stack", "${AWS::StackName}"],
              ["Usher", "FailedWorkflows", "Stack", "${AWS::StackName}"],
              ["Usher", "AbandonBrake", "Stack", "${AWS::StackName}"],
              ["Usher", "HealthCheckMismatches", "Stack", "${AWS::StackName}"]]}},
          {"type": "metric", "x": 12, "y": 0, "width": 12, "height": 6, "properties": {
            "title": "Oldest wait", "region": "${AWS::Region}", "stat": "Maximum", "period": 300, "metrics": [
              ["Usher", "WaitSeconds", "Stack", "${AWS::StackName}"],
              ["Usher", "KeptForReplacementSeconds", "Stack", "${AWS::StackName}"]]}},
          {"type": "metric", "x": 0, "y": 6, "width": 12, "height": 6, "properties": {
            "title": "Oldest hold and pause", "region": "${AWS::Region}", "stat": "Maximum", "period": 300, "metrics": [
              ["Usher", "HoldSeconds", "Stack", "${AWS::StackName}"],
              ["Usher", "PauseSeconds", "Stack", "${AWS::StackName}"]]}},
          {"type": "metric", "x": 12, "y": 6, "width": 12, "height": 6, "properties": {
            "title": "Sweeps", "region": "${AWS::Region}", "stat": "Sum", "period": 300, "metrics": [
              ["Usher", "SweepPasses", "Stack", "${AWS::StackName}"],
              ["Usher", "Repairs", "Stack", "${AWS::StackName}"],
              ["Usher", "RepairsGivenUp", "Stack", "${AWS::StackName}"],
              ["Usher", "SweepProblems", "Stack", "${AWS::StackName}"],
              ["Usher", "RollsLeftSuspended", "Stack", "${AWS::StackName}"]]}},
          {"type": "metric", "x": 0, "y": 12, "width": 12, "height": 6, "properties": {
            "title": "Lost events and reports", "region": "${AWS::Region}", "stat": "Maximum", "period": 300, "metrics": [
              ["AWS/Lambda", "Errors", "FunctionName", "${ReportFunction}"],
              ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${AWS::StackName}-dead-letters"],
              ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${AWS::StackName}-unreported"]]}},
          {"type": "metric", "x": 12, "y": 12, "width": 12, "height": 6, "properties": {
            "title": "Throttles and timeouts", "region": "${AWS::Region}", "stat": "Sum", "period": 300, "metrics": [
              ["AWS/Lambda", "Throttles", "FunctionName", "${OnLifecycleFunction}"],
              ["AWS/Lambda", "Throttles", "FunctionName", "${OnStateChangeFunction}"],
              ["AWS/Lambda", "Throttles", "FunctionName", "${SweepFunction}"],
              ["AWS/States", "ExecutionThrottled", "StateMachineArn", "${LaunchMachine}"],
              ["AWS/States", "ExecutionThrottled", "StateMachineArn", "${TerminateMachine}"],
              ["AWS/States", "ExecutionThrottled", "StateMachineArn", "${RegisterMachine}"],
              ["AWS/States", "ExecutionThrottled", "StateMachineArn", "${DeregisterMachine}"],
              ["AWS/States", "ExecutionThrottled", "StateMachineArn", "${EnsureMachine}"],
              ["AWS/States", "ExecutionsTimedOut", "StateMachineArn", "${LaunchMachine}"],
              ["AWS/States", "ExecutionsTimedOut", "StateMachineArn", "${TerminateMachine}"],
              ["AWS/States", "ExecutionsTimedOut", "StateMachineArn", "${RegisterMachine}"],
              ["AWS/States", "ExecutionsTimedOut", "StateMachineArn", "${DeregisterMachine}"],
              ["AWS/States", "ExecutionsTimedOut", "StateMachineArn", "${EnsureMachine}"]]}}]}

  # ---- Grants that several roles share ----

  FunctionLogsPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Write to Usher's function log group
      PolicyDocument:
        Version: '2012-10-17'
        Statement:
          # Writes the function's log.
          - Effect: Allow
            Action:
              - logs:CreateLogStream
              - logs:PutLogEvents
            Resource: !GetAtt FunctionLogs.Arn

  StepPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Read and write Usher's table
      PolicyDocument:
        Version: '2012-10-17'
        Statement:
          # Reads and writes Usher's records.
          - Effect: Allow
            Action:
              - dynamodb:GetItem
              - dynamodb:PutItem
            Resource: !GetAtt Table.Arn
          # DynamoDB decrypts the table in the role's name.
          - !If
            - HasKey
            - Effect: Allow
              Action: kms:Decrypt
              Resource: !Ref KmsKeyArn
              Condition:
                StringEquals:
                  kms:ViaService: !Sub dynamodb.${AWS::Region}.amazonaws.com
            - !Ref AWS::NoValue

  NotifyPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Send Usher's notifications
      PolicyDocument:
        Version: '2012-10-17'
        Statement:
          # Sends a notification as an event. It cannot pass for another source, such as Auto Scaling.
          - Effect: Allow
            Action: events:PutEvents
            Resource: !Sub arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:event-bus/default
            Condition:
              StringEquals:
                events:source: usher
          # Sends it to the stack's own alarm topic.
          - Effect: Allow
            Action: sns:Publish
            Resource: !Sub arn:${AWS::Partition}:sns:${AWS::Region}:${AWS::AccountId}:${AWS::StackName}-alarms
          # Sends it to your topic instead.
          - !If
            - HasAlarmTopic
            - Effect: Allow
              Action: sns:Publish
              Resource: !Ref AlarmTopicArn
            - !Ref AWS::NoValue
          # SNS encrypts the message in the role's name. The stack has this key unless one of these parameters is set.
          - !If
            - OwnsAlarmKey
            - Effect: Allow
              Action:
                - kms:Decrypt
                - kms:GenerateDataKey
              Resource: !GetAtt AlarmKey.Arn
              Condition:
                StringEquals:
                  kms:ViaService: !Sub sns.${AWS::Region}.amazonaws.com
            - !Ref AWS::NoValue
          # The same with your key.
          - !If
            - HasKey
            - Effect: Allow
              Action:
                - kms:Decrypt
                - kms:GenerateDataKey
              Resource: !Ref KmsKeyArn
              Condition:
                StringEquals:
                  kms:ViaService: !Sub sns.${AWS::Region}.amazonaws.com
            - !Ref AWS::NoValue

  QueuePolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Take a turn from a counter in Usher's table
      PolicyDocument:
        Version: '2012-10-17'
        Statement:
          # Takes a place in a queue or a batch, when many executions would otherwise make the same
          # call at once.
          - Effect: Allow
            Action: dynamodb:UpdateItem
            Resource: !GetAtt Table.Arn

  BatchPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Read the requests of a batch from Usher's table
      PolicyDocument:
        Version: '2012-10-17'
        Statement:
          # Reads the requests of a batch, to make one call for them all.
          - Effect: Allow
            Action: dynamodb:Query
            Resource: !GetAtt Table.Arn

  HeartbeatPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Keep a lifecycle action alive
      PolicyDocument:
        Version: '2012-10-17'
        Statement:
          # Reads the instance's lifecycle state.
          - Effect: Allow
            Action: autoscaling:DescribeAutoScalingInstances
            Resource: '*'
          # Keeps the lifecycle action alive. There is no tag condition, so that the launches of a
          # group that loses its tag do not stall.
          - Effect: Allow
            Action: autoscaling:RecordLifecycleActionHeartbeat
            Resource: !Sub arn:${AWS::Partition}:autoscaling:${AWS::Region}:${AWS::AccountId}:autoScalingGroup:*:autoScalingGroupName/*

  MembershipPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Add instances to and remove them from balancers that opted in
      PolicyDocument:
        Version: '2012-10-17'
        Statement:
          # Reads the instance's state and its health on each balancer.
          - Effect: Allow
            Action:
              - ec2:DescribeInstances
              - elasticloadbalancing:DescribeInstanceHealth
              - elasticloadbalancing:DescribeLoadBalancers
              - elasticloadbalancing:DescribeTargetHealth
            Resource: '*'
          # Adds and removes instances on a Classic ELB. Each function needs both, to undo a write
          # of its own that took effect after a newer request.
          - Effect: Allow
            Action:
              - elasticloadbalancing:DeregisterInstancesFromLoadBalancer
              - elasticloadbalancing:RegisterInstancesWithLoadBalancer
            Resource: !Sub arn:${AWS::Partition}:elasticloadbalancing:${AWS::Region}:${AWS::AccountId}:loadbalancer/*
            Condition:
              StringEquals:
                aws:ResourceTag/usher:managed-by: !Ref AWS::StackName
          # Adds and removes targets, for the same reasons.
          - Effect: Allow
            Action:
              - elasticloadbalancing:DeregisterTargets
              - elasticloadbalancing:RegisterTargets
            Resource: !Sub arn:${AWS::Partition}:elasticloadbalancing:${AWS::Region}:${AWS::AccountId}:targetgroup/*
            Condition:
              StringEquals:
                aws:ResourceTag/usher:managed-by: !Ref AWS::StackName
          # ELB asks these of its callers. Usher makes none of these calls.
          - Effect: Allow
            Action:
              - ec2:DescribeAccountAttributes
              - ec2:DescribeClassicLinkInstances
              - ec2:DescribeInternetGateways
              - ec2:DescribeSecurityGroups
              - ec2:DescribeSubnets
              - ec2:DescribeVpcClassicLink
              - ec2:DescribeVpcs
            Resource: '*'

  LogDeliveryPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Let Step Functions deliver logs
      PolicyDocument:
        Version: '2012-10-17'
        Statement:
          # Step Functions refuses to create a machine that logs without these, and asks for them on
          # every resource.
          - Effect: Allow
            Action:
              - logs:CreateLogDelivery
              - logs:DeleteLogDelivery
              - logs:DescribeLogGroups
              - logs:DescribeResourcePolicies
              - logs:GetLogDelivery
              - logs:ListLogDeliveries
              - logs:PutResourcePolicy
              - logs:UpdateLogDelivery
            Resource: '*'

Outputs:
  LaunchHookName:
    Description: The name to give a group's launch hook.
    Value: !Sub ${AWS::StackName}-launch
  TerminateHookName:
    Description: The name to give a group's terminate hook.
    Value: !Sub ${AWS::StackName}-terminate
  RegisterMachineArn:
    Description: Start this state machine to register an instance.
    Value: !Ref RegisterMachine
  DeregisterMachineArn:
    Description: Start this state machine to deregister an instance.
    Value: !Ref DeregisterMachine
  EnsureMachineArn:
    Description: Start this state machine to ensure a group, an instance or a Classic ELB.
    Value: !Ref EnsureMachine
  AlarmTopicArn:
    Description: Subscribe to this topic to be notified of alarms.
    Value: !If [OwnsAlarmTopic, !Ref AlarmTopic, !Ref AlarmTopicArn]
  FunctionLogGroup:
    Description: Where every function logs.
    Value: !Ref FunctionLogs
  UnreportedQueueUrl:
    Description: Executions that ended without a report.
    Value: !Ref UnreportedQueue
  DeadLetterQueueUrl:
    Description: Events that could not be delivered or handled.
    Value: !Ref DeadLetterQueue
