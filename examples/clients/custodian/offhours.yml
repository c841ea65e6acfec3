# Stop servers with the tag maid_offhours at 19:00, and start them at 07:00. Run it hourly.
# The tag's value is "on", or hours of the server's own: off=(M-F,21);on=(M-F,6);tz=utc
policies:
  - name: stop-at-night
    resource: aws.ec2
    filters:
      - {type: offhour, offhour: 19, default_tz: utc}
    actions: [stop]

  - name: start-in-the-morning
    resource: aws.ec2
    filters:
      - {type: onhour, onhour: 7, default_tz: utc}
    actions: [start]
