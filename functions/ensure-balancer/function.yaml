Properties:
  Description: Creates or completes a Classic ELB
  Environment:
    Variables:
      USHER_ALLOW_BALANCERS: !Ref AllowBalancers

ManagedPolicyArns:
  - !Ref StepPolicy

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
