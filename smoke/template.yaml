AWSTemplateFormatVersion: "2010-09-09"
Description: A throwaway group and balancers for Usher's smoke test. It has not been run on AWS.

Parameters:
  UsherStack:
    Type: String
    Default: usher
    Description: The name of the deployed Usher stack.
  Zones:
    Type: List<AWS::EC2::AvailabilityZone::Name>
    Description: Three zones that offer the instance type.
  InstanceType:
    Type: String
    Default: t4g.micro
  Image:
    Type: AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>
    Default: /aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-arm64

Resources:
  Vpc:
    Type: AWS::EC2::VPC
    Properties:
      CidrBlock: 10.99.0.0/22

  SubnetA:
    Type: AWS::EC2::Subnet
    Properties:
      VpcId: !Ref Vpc
      CidrBlock: 10.99.0.0/24
      AvailabilityZone: !Select [0, !Ref Zones]

  SubnetB:
    Type: AWS::EC2::Subnet
    Properties:
      VpcId: !Ref Vpc
      CidrBlock: 10.99.1.0/24
      AvailabilityZone: !Select [1, !Ref Zones]

  SubnetC:
    Type: AWS::EC2::Subnet
    Properties:
      VpcId: !Ref Vpc
      CidrBlock: 10.99.2.0/24
      AvailabilityZone: !Select [2, !Ref Zones]

  SecurityGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: HTTP inside the VPC
      VpcId: !Ref Vpc
      SecurityGroupIngress:
        - {IpProtocol: tcp, FromPort: 80, ToPort: 80, CidrIp: 10.99.0.0/22}

  LoadBalancer:
    Type: AWS::ElasticLoadBalancingV2::LoadBalancer
    # Usher extends it into this subnet, which then cannot be deleted before it.
    DependsOn: SubnetC
    Properties:
      Scheme: internal
      Subnets: [!Ref SubnetA, !Ref SubnetB]
      SecurityGroups: [!Ref SecurityGroup]
      Tags:
        - {Key: usher-smoke-test, Value: "true"}
        - {Key: "usher:managed-by", Value: !Ref UsherStack}

  TargetGroup:
    Type: AWS::ElasticLoadBalancingV2::TargetGroup
    Properties:
      VpcId: !Ref Vpc
      Protocol: HTTP
      Port: 80
      HealthCheckIntervalSeconds: 5
      HealthCheckTimeoutSeconds: 2
      HealthyThresholdCount: 2
      TargetGroupAttributes:
        - {Key: deregistration_delay.timeout_seconds, Value: "15"}
      Tags:
        - {Key: usher-smoke-test, Value: "true"}
        - {Key: "usher:managed-by", Value: !Ref UsherStack}
        - {Key: "usher:members", Value: !Ref AWS::StackName}

  Listener:
    Type: AWS::ElasticLoadBalancingV2::Listener
    Properties:
      LoadBalancerArn: !Ref LoadBalancer
      Protocol: HTTP
      Port: 80
      DefaultActions: [{Type: forward, TargetGroupArn: !Ref TargetGroup}]

  Classic:
    Type: AWS::ElasticLoadBalancing::LoadBalancer
    Properties:
      Scheme: internal
      Subnets: [!Ref SubnetB, !Ref SubnetC]
      SecurityGroups: [!Ref SecurityGroup]
      Listeners: [{Protocol: HTTP, LoadBalancerPort: "80", InstancePort: "80"}]
      HealthCheck:
        {Target: "HTTP:80/", Interval: "5", Timeout: "2", HealthyThreshold: "2", UnhealthyThreshold: "2"}
      ConnectionDrainingPolicy: {Enabled: true, Timeout: 15}
      Tags:
        - {Key: usher-smoke-test, Value: "true"}
        - {Key: "usher:managed-by", Value: !Ref UsherStack}

  # The probes have balancers of their own, so that Usher neither undoes nor is blamed for them.
  ProbeTargetGroup:
    Type: AWS::ElasticLoadBalancingV2::TargetGroup
    Properties:
      VpcId: !Ref Vpc
      Protocol: HTTP
      Port: 80
      HealthCheckIntervalSeconds: 5
      HealthCheckTimeoutSeconds: 2
      HealthyThresholdCount: 2
      TargetGroupAttributes:
        - {Key: deregistration_delay.timeout_seconds, Value: "15"}
      Tags:
        - {Key: usher-smoke-test, Value: "true"}

  ProbeListener:
    Type: AWS::ElasticLoadBalancingV2::Listener
    Properties:
      LoadBalancerArn: !Ref LoadBalancer
      Protocol: HTTP
      Port: 81
      DefaultActions: [{Type: forward, TargetGroupArn: !Ref ProbeTargetGroup}]

  ProbeClassic:
    Type: AWS::ElasticLoadBalancing::LoadBalancer
    # A probe asks for this subnet's zone, and AWS might grant it.
    DependsOn: SubnetA
    Properties:
      Scheme: internal
      Subnets: [!Ref SubnetB, !Ref SubnetC]
      SecurityGroups: [!Ref SecurityGroup]
      Listeners: [{Protocol: HTTP, LoadBalancerPort: "80", InstancePort: "80"}]
      # A high threshold, so that one passing check and all of them are far apart in time.
      HealthCheck:
        {Target: "HTTP:80/", Interval: "5", Timeout: "2", HealthyThreshold: "8", UnhealthyThreshold: "2"}
      ConnectionDrainingPolicy: {Enabled: true, Timeout: 15}
      Tags:
        - {Key: usher-smoke-test, Value: "true"}

  LaunchTemplate:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        ImageId: !Ref Image
        InstanceType: !Ref InstanceType
        SecurityGroupIds: [!Ref SecurityGroup]
        MetadataOptions: {HttpTokens: required}
        # The image has Python, and there is no route by which to install anything else.
        UserData:
          Fn::Base64: |
            #!/bin/sh
            mkdir -p /srv/empty
            systemd-run --unit smoke /usr/bin/python3 -m http.server 80 --directory /srv/empty

  Group:
    Type: AWS::AutoScaling::AutoScalingGroup
    # A target group with no listener makes no checks.
    DependsOn: [Listener, ProbeListener]
    Properties:
      AutoScalingGroupName: !Ref AWS::StackName
      MinSize: "0"
      MaxSize: "2"
      DesiredCapacity: "0"
      VPCZoneIdentifier: [!Ref SubnetB, !Ref SubnetC]
      LaunchTemplate:
        LaunchTemplateId: !Ref LaunchTemplate
        Version: !GetAtt LaunchTemplate.LatestVersionNumber
      # Not LoadBalancerNames: whether this shows there too is one of the open questions.
      TrafficSources: [{Type: elb, Identifier: !Ref Classic}]
      HealthCheckType: ELB
      HealthCheckGracePeriod: 300
      LifecycleHookSpecificationList:
        - LifecycleHookName: !Sub ${UsherStack}-launch
          LifecycleTransition: autoscaling:EC2_INSTANCE_LAUNCHING
          HeartbeatTimeout: 300
          DefaultResult: CONTINUE
        - LifecycleHookName: !Sub ${UsherStack}-terminate
          LifecycleTransition: autoscaling:EC2_INSTANCE_TERMINATING
          HeartbeatTimeout: 300
          DefaultResult: CONTINUE
      Tags:
        - {Key: usher-smoke-test, Value: "true", PropagateAtLaunch: true}
        - {Key: "usher:managed-by", Value: !Ref UsherStack, PropagateAtLaunch: false}
        - {Key: "usher:balancers", Value: !Ref TargetGroup, PropagateAtLaunch: false}

Outputs:
  Group:
    Value: !Ref Group
  TargetGroup:
    Value: !GetAtt TargetGroup.TargetGroupName
  Classic:
    Value: !Ref Classic
  ProbeTargetGroup:
    Value: !GetAtt ProbeTargetGroup.TargetGroupName
  ProbeClassic:
    Value: !Ref ProbeClassic
