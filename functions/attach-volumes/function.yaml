Properties:
  Description: Creates and attaches an instance's extra volumes, if allowed
  Environment:
    Variables:
      USHER_ALLOW_VOLUMES: !Ref AllowVolumes

ManagedPolicyArns:
  - !Ref StepPolicy
  - !Ref HeartbeatPolicy
  - !Ref QueuePolicy

Statement:
  # Finds which volumes are missing. An instance that lacks none needs no parameter.
  - Effect: Allow
    Action:
      - ec2:DescribeInstances
      - ec2:DescribeVolumes
    Resource: '*'
  # Checks the snapshot, and which devices are instance stores, before a volume is created.
  - !If
    - AttachesVolumes
    - Effect: Allow
      Action:
        - autoscaling:DescribeLaunchConfigurations
        - ec2:DescribeImages
        - ec2:DescribeLaunchTemplateVersions
        - ec2:DescribeSnapshots
      Resource: '*'
    - !Ref AWS::NoValue
  # Finds whether the group is launching first, when a pool has no free volume.
  - !If
    - AttachesVolumes
    - Effect: Allow
      Action: autoscaling:DescribeAutoScalingGroups
      Resource: '*'
    - !Ref AWS::NoValue
  # Creates a volume, which must carry the opt-in tag.
  - !If
    - AttachesVolumes
    - Effect: Allow
      Action: ec2:CreateVolume
      Resource: !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:volume/*
      Condition:
        StringEquals:
          aws:RequestTag/usher:managed-by: !Ref AWS::StackName
    - !Ref AWS::NoValue
  # Tags a volume only as it is created, so that the role cannot opt in someone else's volume.
  - !If
    - AttachesVolumes
    - Effect: Allow
      Action: ec2:CreateTags
      Resource: !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:volume/*
      Condition:
        StringEquals:
          ec2:CreateAction: CreateVolume
    - !Ref AWS::NoValue
  # Creates a volume from a snapshot.
  - !If
    - AttachesVolumes
    - Effect: Allow
      Action: ec2:CreateVolume
      Resource: !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:*:snapshot/*
      Condition:
        StringEquals:
          aws:ResourceTag/usher:managed-by: !Ref AWS::StackName
    - !Ref AWS::NoValue
  # Attaches the volume.
  - !If
    - AttachesVolumes
    - Effect: Allow
      Action: ec2:AttachVolume
      Resource:
        - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:instance/*
        - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:volume/*
      Condition:
        StringEquals:
          aws:ResourceTag/usher:managed-by: !Ref AWS::StackName
    - !Ref AWS::NoValue
  # Sets whether the volume is deleted with the instance. Without the condition on the attribute,
  # this call could also change user data.
  - !If
    - AttachesVolumes
    - Effect: Allow
      Action: ec2:ModifyInstanceAttribute
      Resource: !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:instance/*
      Condition:
        StringEquals:
          aws:ResourceTag/usher:managed-by: !Ref AWS::StackName
        StringEqualsIgnoreCase:
          ec2:Attribute: blockDeviceMapping
    - !Ref AWS::NoValue
  # The same call names the volume too.
  - !If
    - AttachesVolumes
    - Effect: Allow
      Action: ec2:ModifyInstanceAttribute
      Resource: !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:volume/*
      Condition:
        StringEquals:
          aws:ResourceTag/usher:managed-by: !Ref AWS::StackName
    - !Ref AWS::NoValue
  # EBS uses the volume's key in the role's name.
  - !If
    - AttachesVolumes
    - Effect: Allow
      Action:
        - kms:Decrypt
        - kms:DescribeKey
        - kms:GenerateDataKeyWithoutPlaintext
        - kms:ReEncryptFrom
        - kms:ReEncryptTo
      Resource: !Sub arn:${AWS::Partition}:kms:${AWS::Region}:${AWS::AccountId}:key/*
      Condition:
        StringEquals:
          aws:ResourceTag/usher:managed-by: !Ref AWS::StackName
        StringLike:
          kms:ViaService: ec2.*
    - !Ref AWS::NoValue
  # EBS grants the instance the use of that key.
  - !If
    - AttachesVolumes
    - Effect: Allow
      Action: kms:CreateGrant
      Resource: !Sub arn:${AWS::Partition}:kms:${AWS::Region}:${AWS::AccountId}:key/*
      Condition:
        StringEquals:
          aws:ResourceTag/usher:managed-by: !Ref AWS::StackName
        Bool:
          kms:GrantIsForAWSResource: 'true'
    - !Ref AWS::NoValue
