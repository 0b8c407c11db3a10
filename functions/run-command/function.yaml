Properties:
  Description: Runs an SSM document on an instance and waits for it, if allowed
  Environment:
    Variables:
      USHER_ALLOW_COMMANDS: !Ref AllowCommands

ManagedPolicyArns:
  - !Ref StepPolicy
  - !Ref HeartbeatPolicy
  - !Ref QueuePolicy
  - !Ref BatchPolicy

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
