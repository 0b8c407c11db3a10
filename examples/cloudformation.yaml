AWSTemplateFormatVersion: '2010-09-09'
Description: A group that Usher manages, behind an attached and an unattached target group.

Parameters:
  UsherStack:
    Description: The name of Usher's stack, which must exist already.
    Type: String
    Default: usher
  VpcId:
    Description: The VPC for the balancer and the group.
    Type: AWS::EC2::VPC::Id
  SubnetIds:
    Description: One subnet in each of at least two zones.
    Type: List<AWS::EC2::Subnet::Id>
  ClientCidr:
    Description: The addresses that may reach the balancer, which is internal.
    Type: String
  ImageId:
    Description: The SSM parameter that names the instances' image.
    Type: AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>
    Default: /aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64

Resources:
  Group:
    Type: AWS::AutoScaling::AutoScalingGroup
    # A target group checks no health until a listener uses it.
    DependsOn: [AttachedListener, UnattachedListener]
    Properties:
      # Named, so that usher:members needs no !Ref Group, which would make a cycle.
      AutoScalingGroupName: !Ref AWS::StackName
      # Above the minimum, because a release puts a member in Standby, which lowers it by one.
      DesiredCapacity: '2'
      MinSize: '1'
      MaxSize: '4'
      VPCZoneIdentifier: !Ref SubnetIds
      TargetGroupARNs: [!Ref AttachedTargets]
      HealthCheckType: ELB
      HealthCheckGracePeriod: 300
      LaunchTemplate:
        LaunchTemplateId: !Ref LaunchTemplate
        Version: !GetAtt LaunchTemplate.LatestVersionNumber
      # Inside the group, because separate hook resources would come after its first launches.
      LifecycleHookSpecificationList:
        - LifecycleHookName: !Sub ${UsherStack}-launch
          LifecycleTransition: autoscaling:EC2_INSTANCE_LAUNCHING
          DefaultResult: CONTINUE
          HeartbeatTimeout: 300
        - LifecycleHookName: !Sub ${UsherStack}-terminate
          LifecycleTransition: autoscaling:EC2_INSTANCE_TERMINATING
          DefaultResult: CONTINUE
          HeartbeatTimeout: 300
      Tags:
        - {Key: 'usher:managed-by', Value: !Ref UsherStack, PropagateAtLaunch: true}
        - {Key: 'usher:balancers', Value: !Ref UnattachedTargets, PropagateAtLaunch: false}

  LaunchTemplate:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        ImageId: !Ref ImageId
        InstanceType: t3.micro
        SecurityGroupIds: [!Ref InstanceSecurityGroup]
        MetadataOptions: {HttpTokens: required}
        UserData:
          Fn::Base64: |
            #!/bin/sh
            mkdir -p /srv/web
            hostname >/srv/web/index.html
            systemd-run --property DynamicUser=yes python3 -m http.server --directory /srv/web 8080

  Balancer:
    Type: AWS::ElasticLoadBalancingV2::LoadBalancer
    Properties:
      Scheme: internal
      # The same list as the tag, so that an update never removes a subnet that Usher added.
      Subnets: !Ref SubnetIds
      SecurityGroups: [!Ref BalancerSecurityGroup]
      Tags:
        - {Key: 'usher:managed-by', Value: !Ref UsherStack}
        - {Key: 'usher:subnets', Value: !Join [' ', !Ref SubnetIds]}

  # Auto Scaling fills this one. It is tagged so that Usher may take a member out for a release.
  AttachedTargets:
    Type: AWS::ElasticLoadBalancingV2::TargetGroup
    Properties:
      VpcId: !Ref VpcId
      Protocol: HTTP
      Port: 8080
      TargetGroupAttributes:
        - {Key: deregistration_delay.timeout_seconds, Value: '30'}
      Tags:
        - {Key: 'usher:managed-by', Value: !Ref UsherStack}
        - {Key: 'usher:members', Value: !Ref AWS::StackName}

  # Usher fills this one, so it must have no Targets.
  UnattachedTargets:
    Type: AWS::ElasticLoadBalancingV2::TargetGroup
    Properties:
      VpcId: !Ref VpcId
      Protocol: HTTP
      Port: 8080
      TargetGroupAttributes:
        - {Key: deregistration_delay.timeout_seconds, Value: '30'}
      Tags:
        - {Key: 'usher:managed-by', Value: !Ref UsherStack}
        - {Key: 'usher:members', Value: !Ref AWS::StackName}

  AttachedListener:
    Type: AWS::ElasticLoadBalancingV2::Listener
    Properties:
      LoadBalancerArn: !Ref Balancer
      Protocol: HTTP
      Port: 80
      DefaultActions:
        - {Type: forward, TargetGroupArn: !Ref AttachedTargets}

  UnattachedListener:
    Type: AWS::ElasticLoadBalancingV2::Listener
    Properties:
      LoadBalancerArn: !Ref Balancer
      Protocol: HTTP
      Port: 81
      DefaultActions:
        - {Type: forward, TargetGroupArn: !Ref UnattachedTargets}

  BalancerSecurityGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: Admits clients to the balancer
      VpcId: !Ref VpcId
      SecurityGroupIngress:
        - {IpProtocol: tcp, FromPort: 80, ToPort: 81, CidrIp: !Ref ClientCidr}

  InstanceSecurityGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: Admits the balancer to the instances
      VpcId: !Ref VpcId
      SecurityGroupIngress:
        - {IpProtocol: tcp, FromPort: 8080, ToPort: 8080, SourceSecurityGroupId: !Ref BalancerSecurityGroup}

Outputs:
  BalancerAddress:
    Description: Port 80 reaches the attached target group, and port 81 the unattached one.
    Value: !GetAtt Balancer.DNSName
