Properties:
  Description: Registers an instance and checks its health
  Environment:
    Variables:
      USHER_ALLOW_REFRESH_CANCEL: !Ref AllowRefreshCancel

ManagedPolicyArns:
  - !Ref StepPolicy
  - !Ref HeartbeatPolicy
  - !Ref QueuePolicy
  - !Ref BatchPolicy
  - !Ref MembershipPolicy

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
