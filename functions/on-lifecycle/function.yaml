Properties:
  Description: Starts the launch or terminate workflow for a lifecycle action
  EventInvokeConfig:
    DestinationConfig:
      OnFailure: {Type: SQS, Destination: !GetAtt DeadLetterQueue.Arn}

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
