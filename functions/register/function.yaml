Properties:
  Description: Registers an instance and checks its health

ManagedPolicyArns:
  - !Ref StepPolicy
  - !Ref HeartbeatPolicy
  - !Ref QueuePolicy
  - !Ref MembershipPolicy

Statement:
  # Brings a member back from Standby.
  - Effect: Allow
    Action: autoscaling:ExitStandby
    Resource: !Sub arn:${AWS::Partition}:autoscaling:${AWS::Region}:${AWS::AccountId}:autoScalingGroup:*:autoScalingGroupName/*
    Condition:
      StringEquals:
        aws:ResourceTag/usher:managed-by: !Ref AWS::StackName
