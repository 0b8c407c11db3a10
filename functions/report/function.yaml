Properties:
  Description: Ends a workflow with its report, and sends a notification if that needs attention
  Environment:
    Variables:
      USHER_TOPIC: !If [OwnsAlarmTopic, !Ref AlarmTopic, !Ref AlarmTopicArn]
      USHER_NOTIFICATION_FORMAT: !Ref NotificationFormat

ManagedPolicyArns:
  - !Ref StepPolicy
  - !Ref NotifyPolicy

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
