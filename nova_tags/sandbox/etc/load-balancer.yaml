# Stands in for Heat's own, which waits for a real guest to start HAProxy.
HeatTemplateFormatVersion: '2012-12-12'
Parameters:
  KeyName: {Type: String, Default: ''}
  SecurityGroups: {Type: CommaDelimitedList, Default: ''}
Resources:
  LB_instance:
    Type: OS::Heat::None
    Metadata:
      AWS::CloudFormation::Init:
        config:
          files:
            /etc/haproxy/haproxy.cfg: {content: ''}
    Properties:
      KeyName: {Ref: KeyName}
Outputs:
  PublicIp: {Value: 127.0.0.1}
