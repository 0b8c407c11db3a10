Properties:
  Description: Completes the lifecycle action

ManagedPolicyArns:
  - !Ref HeartbeatPolicy

Statement:
  # Finds whether the instance is still waiting, if Auto Scaling does not know the lifecycle action.
  - Effect: Allow
    Action: autoscaling:DescribeAutoScalingInstances
    Resource: '*'
  # Completes the lifecycle action.
  - Effect: Allow
    Action: autoscaling:CompleteLifecycleAction
    Resource: !Sub arn:${AWS::Partition}:autoscaling:${AWS::Region}:${AWS::AccountId}:autoScalingGroup:*:autoScalingGroupName/*
