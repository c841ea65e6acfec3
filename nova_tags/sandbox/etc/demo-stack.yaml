HeatTemplateFormatVersion: '2012-12-12'
Description: One tagged instance, and a tagged group of two.

Resources:
  Database:
    Type: AWS::EC2::Instance
    Properties:
      ImageId: F19-x86_64
      InstanceType: m1.small
      Tags:
        - {Key: env, Value: demo}
        - {Key: role, Value: database}

  WebLaunch:
    Type: AWS::AutoScaling::LaunchConfiguration
    Properties:
      ImageId: F19-x86_64
      InstanceType: m1.small

  Web:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      LaunchConfigurationName: {Ref: WebLaunch}
      AvailabilityZones: [az1, az2]
      MinSize: 2
      MaxSize: 4
      Tags:
        - {Key: env, Value: demo, PropagateAtLaunch: true}
        - {Key: role, Value: web, PropagateAtLaunch: true}
