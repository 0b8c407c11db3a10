Properties:
  Description: Completes the lifecycle action
  Environment:
    Variables:
      USHER_ALLOW_COMMANDS: !Ref AllowCommands

ManagedPolicyArns:
  - !Ref HeartbeatPolicy
  - !Ref QueuePolicy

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
