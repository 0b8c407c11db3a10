Properties:
  Description: Compares a group's health checks with what they should be, and corrects them if allowed
  Environment:
    Variables:
      USHER_ALLOW_HEALTH_CHECK_FIX: !Ref AllowHealthCheckFix

ManagedPolicyArns:
  - !Ref StepPolicy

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
