AWSTemplateFormatVersion: "2010-09-09"
# Without the first, SAM wouldn't see a parameter's new value, and would publish no version with it.
Transform: [AWS::LanguageExtensions, AWS::Serverless-2016-10-31]
Description: Tablegate, a remote MCP server that lets AI assistants work with an organisation's data under rules.

Parameters:
  ClickHouseUrl:
    Type: String
    Description: ClickHouse's HTTP interface, such as https://abc.eu-west-1.aws.clickhouse.cloud:8443
    AllowedPattern: https?://[^/@\s]+
    ConstraintDescription: must be a scheme, a host and a port, with no user, password or path
  AlarmEmail:
    Type: String
    Default: ""
    Description: Who is told of alarms. Empty, they go only to the topic AlarmTopic.
  PublicUrl:
    Type: String
    Default: ""
    Description: A domain of your own that you map to the API, such as https://data.example.com. Empty for the API's own.
    AllowedPattern: (https://[^/@\s]+)?
    ConstraintDescription: must be https:// and a host, with no path or final slash
  OidcIssuer:
    Type: String
    Default: ""
    Description: Your OpenID Connect provider, such as https://accounts.google.com. Empty makes a Cognito user pool.
    AllowedPattern: (https://\S+)?
  OidcClientId:
    Type: String
    Default: ""
    Description: Tablegate's client id at that provider.
  OidcSecretArn:
    Type: String
    Default: ""
    Description: A Secrets Manager secret whose key client_secret holds that client's secret. Empty for a public client.
    AllowedPattern: (arn:\S+:secretsmanager:\S+)?
  CognitoPages:
    Type: String
    Default: managed
    AllowedValues: [managed, classic]
    Description: The pool's sign-in pages. The classic ones never ask twice for a password, and are for emulators.
  SubnetIds:
    Type: String
    Default: ""
    Description: For a ClickHouse inside a VPC, private subnets that reach it, separated by commas.
  SecurityGroupIds:
    Type: String
    Default: ""
    Description: The security groups to use in those subnets, separated by commas.
  ContainerTables:
    Type: String
    Default: "*"
    Description: The DynamoDB tables that the inventory may describe, such as line-*. It can never read their items.
    AllowedPattern: "[\\w.*-]+"
  RequestsPerSecond:
    Type: Number
    Default: 50
    MinValue: 1
    Description: The steady rate on each route, above which the API answers 429.
  RequestBurst:
    Type: Number
    Default: 100
    MinValue: 1
    Description: How many requests a route takes at once above that rate.
  SnapStart:
    Type: String
    Default: None
    AllowedValues: [None, PublishedVersions]
    Description: PublishedVersions starts each function from a snapshot, for which Lambda charges by the hour.

Rules:
  ProviderHasClient:
    RuleCondition: !Not [!Equals [!Ref OidcIssuer, ""]]
    Assertions:
      - Assert: !Not [!Equals [!Ref OidcClientId, ""]]
        AssertDescription: OidcIssuer needs OidcClientId.
  SubnetsHaveSecurityGroups:
    RuleCondition: !Not [!Equals [!Ref SubnetIds, ""]]
    Assertions:
      - Assert: !Not [!Equals [!Ref SecurityGroupIds, ""]]
        AssertDescription: SubnetIds needs SecurityGroupIds.

Conditions:
  HasAlarmEmail: !Not [!Equals [!Ref AlarmEmail, ""]]
  HasPublicUrl: !Not [!Equals [!Ref PublicUrl, ""]]
  HasOidcSecret: !Not [!Equals [!Ref OidcSecretArn, ""]]
  UsesCognito: !Equals [!Ref OidcIssuer, ""]
  UsesManagedLogin: !And [!Equals [!Ref OidcIssuer, ""], !Equals [!Ref CognitoPages, managed]]
  InVpc: !And [!Not [!Equals [!Ref SubnetIds, ""]], !Not [!Equals [!Ref SecurityGroupIds, ""]]]

Globals:
  Function:
    CodeUri: functions/
    Runtime: python3.13
    Architectures: [arm64]
    Layers: [!Ref CoreLayer]
    MemorySize: 1024
    # Deadlines nest: ClickHouse 20 s, a call 25, its function 26, the invoke 27, the router 29, API Gateway 30.
    Timeout: 26
    # Only a published version starts ahead, so every caller names this alias. A snapshot costs while its version lasts.
    AutoPublishAlias: live
    VersionDeletionPolicy: Delete
    LoggingConfig: {LogFormat: Text, LogGroup: !Ref CallLogGroup}
    Environment:
      Variables:
        POWERTOOLS_SERVICE_NAME: !Ref AWS::StackName
        TABLEGATE_PUBLIC_URL: !If [HasPublicUrl, !Ref PublicUrl, !GetAtt Api.ApiEndpoint]
        TABLEGATE_STATE_TABLE: !Ref StateTable
        TABLEGATE_CLICKHOUSE_URL: !Ref ClickHouseUrl
        TABLEGATE_SIGNING_SECRET: !Ref SigningSecret
        # `sam local` can set only the variables that are declared.
        TABLEGATE_DYNAMODB_ENDPOINT: ""
        TABLEGATE_LAMBDA_ENDPOINT: ""
        TABLEGATE_S3_ENDPOINT: ""

# What the functions share. `sam build` writes these anchors out wherever they are used.
Metadata:
  cfn-lint: {config: {ignore_checks: [W1100, W1101]}}
  Shared:
    - &function
      Type: AWS::Serverless::Function
      Metadata: {BuildMethod: makefile}
    # Not in Globals, where a parameter's new value would go unseen. The description is for those that Globals uses.
    - &published
      AutoPublishAliasAllProperties: true
      SnapStart: {ApplyOn: !Ref SnapStart}
      Description: !Sub "Tablegate on ${ClickHouseUrl} ${PublicUrl}"
    - &for_lambda
      Version: "2012-10-17"
      Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
    - &join_vpc !If [InVpc, !Ref JoinVpc, !Ref AWS::NoValue]
    - &as_dataset_reader
      Environment: {Variables: {TABLEGATE_READER_SECRET: !Ref DatasetReaderSecret}}
      VpcConfig: &in_vpc !If
        - InVpc
        - {SubnetIds: !Split [",", !Ref SubnetIds], SecurityGroupIds: !Split [",", !Ref SecurityGroupIds]}
        - !Ref AWS::NoValue
    - &as_table_reader
      Environment: {Variables: {TABLEGATE_READER_SECRET: !Ref TableReaderSecret}}
      VpcConfig: *in_vpc
    - &as_query_reader
      Environment: {Variables: {TABLEGATE_READER_SECRET: !Ref QueryReaderSecret}}
      VpcConfig: *in_vpc
    - &as_table_writer
      Environment:
        Variables:
          TABLEGATE_READER_SECRET: !Ref TableReaderSecret
          TABLEGATE_WRITER_SECRET: !Ref TableWriterSecret
          TABLEGATE_QUERY_SECRET: !Ref QueryReaderSecret
      VpcConfig: *in_vpc
    - &api_may_invoke
      Action: lambda:InvokeFunction
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*
    - &proxy {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0"}

Resources:
  # ---- Data. It outlives the stack.

  StateTable:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions: [{AttributeName: pk, AttributeType: S}, {AttributeName: sk, AttributeType: S}]
      KeySchema: [{AttributeName: pk, KeyType: HASH}, {AttributeName: sk, KeyType: RANGE}]
      TimeToLiveSpecification: {AttributeName: expires_at, Enabled: true}
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}
      DeletionProtectionEnabled: true

  FilesBucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      PublicAccessBlockConfiguration:
        {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}
      # A signed form is what admits an upload. The pages' own origin can't be named here: it depends on this bucket.
      CorsConfiguration: {CorsRules: [{AllowedMethods: [POST], AllowedOrigins: ["*"]}]}
      LifecycleConfiguration:
        Rules:
          - {Id: exports, Status: Enabled, Prefix: exports/, ExpirationInDays: 1}
          - {Id: imports, Status: Enabled, Prefix: imports/, ExpirationInDays: 1}
          - {Id: unfinished, Status: Enabled, AbortIncompleteMultipartUpload: {DaysAfterInitiation: 1}}

  FilesOverTlsOnly:
    Type: AWS::S3::BucketPolicy
    Properties:
      Bucket: !Ref FilesBucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt FilesBucket.Arn, !Sub "${FilesBucket.Arn}/*"]
            Condition: {Bool: {"aws:SecureTransport": "false"}}

  CallLogGroup:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      RetentionInDays: 400

  # ---- ClickHouse's three users. The passwords are made here, and `tablegate setup` gives ClickHouse their hashes.

  DatasetReaderSecret:
    Type: AWS::SecretsManager::Secret
    Properties:
      Description: The ClickHouse user that reads the datasets' declared columns.
      GenerateSecretString:
        SecretStringTemplate: '{"username": "tablegate_dataset_reader"}'
        GenerateStringKey: password
        ExcludePunctuation: true

  TableReaderSecret:
    Type: AWS::SecretsManager::Secret
    Properties:
      Description: The ClickHouse user that reads the tables' rows.
      GenerateSecretString:
        SecretStringTemplate: '{"username": "tablegate_table_reader"}'
        GenerateStringKey: password
        ExcludePunctuation: true

  QueryReaderSecret:
    Type: AWS::SecretsManager::Secret
    Properties:
      Description: The ClickHouse user that reads the joinable datasets and the tables' rows together.
      GenerateSecretString:
        SecretStringTemplate: '{"username": "tablegate_query_reader"}'
        GenerateStringKey: password
        ExcludePunctuation: true

  TableWriterSecret:
    Type: AWS::SecretsManager::Secret
    Properties:
      Description: The ClickHouse user that appends to the tables' rows.
      GenerateSecretString:
        SecretStringTemplate: '{"username": "tablegate_table_writer"}'
        GenerateStringKey: password
        ExcludePunctuation: true

  # ---- Keys.

  SigningSecret:
    Type: AWS::SecretsManager::Secret
    Properties:
      Description: The key with which the router signs each call for its tool.
      GenerateSecretString: {SecretStringTemplate: "{}", GenerateStringKey: key, ExcludePunctuation: true}

  EncryptionSecret:
    Type: AWS::SecretsManager::Secret
    Properties:
      Description: The key under which the identity provider's refresh tokens are encrypted.
      GenerateSecretString: {SecretStringTemplate: "{}", GenerateStringKey: key, ExcludePunctuation: true}

  # ---- What the roles are made of. One statement must cover all the partitions of a request.

  LogAndCheckTokens:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ["logs:CreateLogStream", "logs:PutLogEvents"]
            Resource: !GetAtt CallLogGroup.Arn
          - Effect: Allow
            Action: dynamodb:BatchGetItem
            Resource: !GetAtt StateTable.Arn
            Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": [credentials, members, "quota#*"]}}

  ReadSigningKey:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: secretsmanager:GetSecretValue
            Resource: !Ref SigningSecret

  QueryDatasets:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: dynamodb:UpdateItem
            Resource: !GetAtt StateTable.Arn
            Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": ["quota#*"]}}
          - Effect: Allow
            Action: secretsmanager:GetSecretValue
            Resource: !Ref DatasetReaderSecret

  RunQueries:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: dynamodb:UpdateItem
            Resource: !GetAtt StateTable.Arn
            Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": ["quota#*"]}}
          - Effect: Allow
            Action: secretsmanager:GetSecretValue
            Resource: !Ref QueryReaderSecret

  OpenTables:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: dynamodb:BatchGetItem
            Resource: !GetAtt StateTable.Arn
            Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": [spaces, tables, structures, heads, members]}}
          - Effect: Allow
            Action: dynamodb:Query
            Resource: !GetAtt StateTable.Arn
            Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": [spaces, tables, members]}}

  ListSavedQueries:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: dynamodb:Query
            Resource: !GetAtt StateTable.Arn
            Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": [queries]}}

  SeeWorkspace:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: dynamodb:Query
            Resource: !GetAtt StateTable.Arn
            Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": [spaces]}}

  ReadFeed:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: dynamodb:BatchGetItem
            Resource: !GetAtt StateTable.Arn
            Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": [activity]}}
          - Effect: Allow
            Action: dynamodb:Query
            Resource: !GetAtt StateTable.Arn
            Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": [activity, "writes#*"]}}

  ReadTables:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: dynamodb:BatchGetItem
            Resource: !GetAtt StateTable.Arn
            Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": ["files#*", "proposals#*"]}}
          - Effect: Allow
            Action: dynamodb:Query
            Resource: !GetAtt StateTable.Arn
            Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": ["files#*", "proposals#*"]}}
          - Effect: Allow
            Action: secretsmanager:GetSecretValue
            Resource: !Ref TableReaderSecret

  WriteTables:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: dynamodb:BatchGetItem
            Resource: !GetAtt StateTable.Arn
            Condition:
              ForAllValues:StringLike:
                dynamodb:LeadingKeys:
                  [spaces, tables, structures, heads, members, credentials, answers]
          - Effect: Allow
            Action: dynamodb:Query
            Resource: !GetAtt StateTable.Arn
            Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": ["edits#*", "waiting#*"]}}
          - Effect: Allow
            Action: dynamodb:ConditionCheckItem
            Resource: !GetAtt StateTable.Arn
            Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": [spaces, members]}}
          - Effect: Allow
            Action: dynamodb:PutItem
            Resource: !GetAtt StateTable.Arn
            Condition:
              ForAllValues:StringLike:
                dynamodb:LeadingKeys:
                  [spaces, tables, structures, heads, activity, answers, "writes#*", "edits#*", "files#*", "proposals#*", "waiting#*"]
          - Effect: Allow
            Action: dynamodb:UpdateItem
            Resource: !GetAtt StateTable.Arn
            Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": ["quota#*"]}}
          # Only to withdraw a write that never landed, and to leave a table's line.
          - Effect: Allow
            Action: dynamodb:DeleteItem
            Resource: !GetAtt StateTable.Arn
            Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": [activity, answers, "waiting#*"]}}
          - Effect: Allow
            Action: secretsmanager:GetSecretValue
            Resource: !Ref TableWriterSecret

  DescribeContainers:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: dynamodb:ListTables
            Resource: "*"
          - Effect: Allow
            Action: ["dynamodb:DescribeTable", "dynamodb:DescribeTimeToLive"]
            Resource: !Sub arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ContainerTables}

  JoinVpc:
    Type: AWS::IAM::ManagedPolicy
    Condition: InVpc
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action:
              - ec2:CreateNetworkInterface
              - ec2:DeleteNetworkInterface
              - ec2:DescribeNetworkInterfaces
              - ec2:DescribeSubnets
              - ec2:AssignPrivateIpAddresses
              - ec2:UnassignPrivateIpAddresses
            Resource: "*"
          # Those rights are for Lambda itself. This key is set only on requests from a function's own code.
          - Effect: Deny
            Action: ec2:*
            Resource: "*"
            Condition: {"Null": {"lambda:SourceFunctionArn": "false"}}

  # ---- The API, and the code that all functions share.

  Api:
    Type: AWS::ApiGatewayV2::Api
    Properties: {Name: !Ref AWS::StackName, ProtocolType: HTTP}

  # OAuth's well-known paths must sit at the root, which only $default gives.
  Stage:
    Type: AWS::ApiGatewayV2::Stage
    Properties:
      ApiId: !Ref Api
      StageName: $default
      AutoDeploy: true
      DefaultRouteSettings: {ThrottlingRateLimit: !Ref RequestsPerSecond, ThrottlingBurstLimit: !Ref RequestBurst}

  CoreLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, BuildArchitecture: arm64}
    Properties:
      ContentUri: layers/core/
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [arm64]
      RetentionPolicy: Delete
      PublishLambdaVersion: true

  # ---- The router speaks MCP. It checks the token, and hands each call to its tool.

  RouterRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: *for_lambda
      ManagedPolicyArns: [!Ref LogAndCheckTokens, !Ref ReadSigningKey, !Ref InvokeTools]
  RouterPermission:
    Type: AWS::Lambda::Permission
    Properties: {<<: *api_may_invoke, FunctionName: !Ref Router.Alias}
  RouterIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {<<: *proxy, IntegrationUri: !Ref Router.Alias}
  RouterRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "ANY /mcp", Target: !Sub "integrations/${RouterIntegration}"}
  RouterHealthRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "GET /health", Target: !Sub "integrations/${RouterIntegration}"}

  # ==== Generated from here on by functions/generate.py, from the tools' contracts.

  Router:
    <<: *function
    Properties:
      <<: *published
      Handler: tablegate_functions.router.handler.handler
      Role: !GetAtt RouterRole.Arn
      # Lambda gives a whole core from 1,769 MB, and this function has the most to import.
      MemorySize: 1769
      Timeout: 29
      Environment:
        Variables:
          TABLEGATE_ALIAS: live
          TABLEGATE_FUNCTIONS: !Sub >-
            {"dataset_query:contacts": "${ContactsQuery}",
            "dataset_query:bol_shipments": "${TradeQuery}",
            "run_query": "${RunQuery}",
            "show_query": "${ShowQuery}",
            "describe_sources": "${DescribeSources}",
            "list_resources": "${ListResources}",
            "describe": "${Describe}",
            "execute": "${Execute}",
            "read_containers": "${ReadContainers}",
            "get_workspace": "${GetWorkspace}",
            "retrieve_inventory": "${RetrieveInventory}",
            "search_tools": "${SearchTools}",
            "dataset_query": "${DatasetQuery}"}
  InvokeTools:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: lambda:InvokeFunction
            Resource:
              - !Ref ContactsQuery.Alias
              - !Ref TradeQuery.Alias
              - !Ref RunQuery.Alias
              - !Ref ShowQuery.Alias
              - !Ref DescribeSources.Alias
              - !Ref ListResources.Alias
              - !Ref Describe.Alias
              - !Ref Execute.Alias
              - !Ref ReadContainers.Alias
              - !Ref GetWorkspace.Alias
              - !Ref RetrieveInventory.Alias
              - !Ref SearchTools.Alias
              - !Ref DatasetQuery.Alias

  ContactsQuery:
    <<: *function
    Properties:
      Handler: tablegate_functions.tools.dataset_query
      Role: !GetAtt ContactsQueryRole.Arn
      <<: [*published, *as_dataset_reader]
  ContactsQueryRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: *for_lambda
      ManagedPolicyArns: [!Ref LogAndCheckTokens, !Ref ReadSigningKey, !Ref QueryDatasets, *join_vpc]
  ContactsQueryPermission:
    Type: AWS::Lambda::Permission
    Properties: {<<: *api_may_invoke, FunctionName: !Ref ContactsQuery.Alias}
  ContactsQueryIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {<<: *proxy, IntegrationUri: !Ref ContactsQuery.Alias}
  ContactsQueryRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "ANY /tools/dureach_contacts_query", Target: !Sub "integrations/${ContactsQueryIntegration}"}

  TradeQuery:
    <<: *function
    Properties:
      Handler: tablegate_functions.tools.dataset_query
      Role: !GetAtt TradeQueryRole.Arn
      <<: [*published, *as_dataset_reader]
  TradeQueryRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: *for_lambda
      ManagedPolicyArns: [!Ref LogAndCheckTokens, !Ref ReadSigningKey, !Ref QueryDatasets, *join_vpc]
  TradeQueryPermission:
    Type: AWS::Lambda::Permission
    Properties: {<<: *api_may_invoke, FunctionName: !Ref TradeQuery.Alias}
  TradeQueryIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {<<: *proxy, IntegrationUri: !Ref TradeQuery.Alias}
  TradeQueryRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "ANY /tools/dureach_trade_query", Target: !Sub "integrations/${TradeQueryIntegration}"}

  RunQuery:
    <<: *function
    Properties:
      Handler: tablegate_functions.tools.run_query
      Role: !GetAtt RunQueryRole.Arn
      <<: [*published, *as_query_reader]
  RunQueryRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: *for_lambda
      ManagedPolicyArns: [!Ref LogAndCheckTokens, !Ref ReadSigningKey, !Ref OpenTables, !Ref RunQueries, *join_vpc]
  RunQueryPermission:
    Type: AWS::Lambda::Permission
    Properties: {<<: *api_may_invoke, FunctionName: !Ref RunQuery.Alias}
  RunQueryIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {<<: *proxy, IntegrationUri: !Ref RunQuery.Alias}
  RunQueryRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "ANY /tools/run_query", Target: !Sub "integrations/${RunQueryIntegration}"}

  ShowQuery:
    <<: *function
    Properties:
      Handler: tablegate_functions.tools.show_query
      Role: !GetAtt ShowQueryRole.Arn
      <<: [*published, *as_query_reader]
  ShowQueryRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: *for_lambda
      ManagedPolicyArns: [!Ref LogAndCheckTokens, !Ref ReadSigningKey, !Ref OpenTables, !Ref RunQueries, *join_vpc]
  ShowQueryPermission:
    Type: AWS::Lambda::Permission
    Properties: {<<: *api_may_invoke, FunctionName: !Ref ShowQuery.Alias}
  ShowQueryIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {<<: *proxy, IntegrationUri: !Ref ShowQuery.Alias}
  ShowQueryRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "ANY /tools/show_query", Target: !Sub "integrations/${ShowQueryIntegration}"}

  DescribeSources:
    <<: *function
    Properties:
      Handler: tablegate_functions.tools.describe_sources
      Role: !GetAtt DescribeSourcesRole.Arn
      <<: *published
  DescribeSourcesRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: *for_lambda
      ManagedPolicyArns: [!Ref LogAndCheckTokens, !Ref ReadSigningKey, !Ref OpenTables, !Ref ListSavedQueries]
  DescribeSourcesPermission:
    Type: AWS::Lambda::Permission
    Properties: {<<: *api_may_invoke, FunctionName: !Ref DescribeSources.Alias}
  DescribeSourcesIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {<<: *proxy, IntegrationUri: !Ref DescribeSources.Alias}
  DescribeSourcesRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "ANY /tools/describe_sources", Target: !Sub "integrations/${DescribeSourcesIntegration}"}

  ListResources:
    <<: *function
    Properties:
      Handler: tablegate_functions.tools.list_resources
      Role: !GetAtt ListResourcesRole.Arn
      <<: *published
  ListResourcesRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: *for_lambda
      ManagedPolicyArns: [!Ref LogAndCheckTokens, !Ref ReadSigningKey, !Ref OpenTables, !Ref ReadFeed]
  ListResourcesPermission:
    Type: AWS::Lambda::Permission
    Properties: {<<: *api_may_invoke, FunctionName: !Ref ListResources.Alias}
  ListResourcesIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {<<: *proxy, IntegrationUri: !Ref ListResources.Alias}
  ListResourcesRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "ANY /tools/nirvai_list_resources", Target: !Sub "integrations/${ListResourcesIntegration}"}

  Describe:
    <<: *function
    Properties:
      Handler: tablegate_functions.tools.describe
      Role: !GetAtt DescribeRole.Arn
      <<: [*published, *as_table_reader]
  DescribeRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: *for_lambda
      ManagedPolicyArns: [!Ref LogAndCheckTokens, !Ref ReadSigningKey, !Ref OpenTables, !Ref ReadFeed, !Ref ReadTables, *join_vpc]
  DescribePermission:
    Type: AWS::Lambda::Permission
    Properties: {<<: *api_may_invoke, FunctionName: !Ref Describe.Alias}
  DescribeIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {<<: *proxy, IntegrationUri: !Ref Describe.Alias}
  DescribeRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "ANY /tools/nirvai_describe", Target: !Sub "integrations/${DescribeIntegration}"}

  Execute:
    <<: *function
    Properties:
      Handler: tablegate_functions.tools.execute
      Role: !GetAtt ExecuteRole.Arn
      <<: [*published, *as_table_writer]
  ExecuteRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: *for_lambda
      ManagedPolicyArns: [!Ref LogAndCheckTokens, !Ref ReadSigningKey, !Ref OpenTables, !Ref ReadFeed, !Ref ReadTables, !Ref WriteTables, !Ref RunQueries, *join_vpc]
  ExecutePermission:
    Type: AWS::Lambda::Permission
    Properties: {<<: *api_may_invoke, FunctionName: !Ref Execute.Alias}
  ExecuteIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {<<: *proxy, IntegrationUri: !Ref Execute.Alias}
  ExecuteRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "ANY /tools/nirvai_execute", Target: !Sub "integrations/${ExecuteIntegration}"}

  ReadContainers:
    <<: *function
    Properties:
      Handler: tablegate_functions.tools.read_containers
      Role: !GetAtt ReadContainersRole.Arn
      <<: *published
  ReadContainersRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: *for_lambda
      ManagedPolicyArns: [!Ref LogAndCheckTokens, !Ref ReadSigningKey, !Ref DescribeContainers]
  ReadContainersPermission:
    Type: AWS::Lambda::Permission
    Properties: {<<: *api_may_invoke, FunctionName: !Ref ReadContainers.Alias}
  ReadContainersIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {<<: *proxy, IntegrationUri: !Ref ReadContainers.Alias}
  ReadContainersRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "ANY /tools/database_read_containers", Target: !Sub "integrations/${ReadContainersIntegration}"}

  GetWorkspace:
    <<: *function
    Properties:
      Handler: tablegate_functions.tools.get_workspace
      Role: !GetAtt GetWorkspaceRole.Arn
      <<: *published
  GetWorkspaceRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: *for_lambda
      ManagedPolicyArns: [!Ref LogAndCheckTokens, !Ref ReadSigningKey, !Ref SeeWorkspace]
  GetWorkspacePermission:
    Type: AWS::Lambda::Permission
    Properties: {<<: *api_may_invoke, FunctionName: !Ref GetWorkspace.Alias}
  GetWorkspaceIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {<<: *proxy, IntegrationUri: !Ref GetWorkspace.Alias}
  GetWorkspaceRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "ANY /tools/get_workspace", Target: !Sub "integrations/${GetWorkspaceIntegration}"}

  RetrieveInventory:
    <<: *function
    Properties:
      Handler: tablegate_functions.tools.retrieve_inventory
      Role: !GetAtt RetrieveInventoryRole.Arn
      <<: *published
  RetrieveInventoryRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: *for_lambda
      ManagedPolicyArns: [!Ref LogAndCheckTokens, !Ref ReadSigningKey, !Ref DescribeContainers]
  RetrieveInventoryPermission:
    Type: AWS::Lambda::Permission
    Properties: {<<: *api_may_invoke, FunctionName: !Ref RetrieveInventory.Alias}
  RetrieveInventoryIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {<<: *proxy, IntegrationUri: !Ref RetrieveInventory.Alias}
  RetrieveInventoryRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "ANY /tools/retrieve_inventory", Target: !Sub "integrations/${RetrieveInventoryIntegration}"}

  SearchTools:
    <<: *function
    Properties:
      Handler: tablegate_functions.tools.search_tools
      Role: !GetAtt SearchToolsRole.Arn
      <<: *published
  SearchToolsRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: *for_lambda
      ManagedPolicyArns: [!Ref LogAndCheckTokens, !Ref ReadSigningKey]
  SearchToolsPermission:
    Type: AWS::Lambda::Permission
    Properties: {<<: *api_may_invoke, FunctionName: !Ref SearchTools.Alias}
  SearchToolsIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {<<: *proxy, IntegrationUri: !Ref SearchTools.Alias}
  SearchToolsRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "ANY /tools/search_tools", Target: !Sub "integrations/${SearchToolsIntegration}"}

  DatasetQuery:
    <<: *function
    Properties:
      Handler: tablegate_functions.tools.dataset_query
      Role: !GetAtt DatasetQueryRole.Arn
      <<: [*published, *as_dataset_reader]
  DatasetQueryRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: *for_lambda
      ManagedPolicyArns: [!Ref LogAndCheckTokens, !Ref ReadSigningKey, !Ref QueryDatasets, *join_vpc]
  DatasetQueryPermission:
    Type: AWS::Lambda::Permission
    Properties: {<<: *api_may_invoke, FunctionName: !Ref DatasetQuery.Alias}
  DatasetQueryIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {<<: *proxy, IntegrationUri: !Ref DatasetQuery.Alias}
  DatasetQueryRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "ANY /tools/{name}", Target: !Sub "integrations/${DatasetQueryIntegration}"}

  # ==== End of what is generated.

  # ---- The authorization server, and sign-in through the identity provider.

  OAuth:
    <<: *function
    Properties:
      <<: *published
      Handler: tablegate_functions.oauth.handler.handler
      Role: !GetAtt OAuthRole.Arn
      MemorySize: 1769
      Timeout: 29
      Environment:
        Variables:
          TABLEGATE_OIDC_ISSUER: !If [UsesCognito, !Sub "https://${UserPool.ProviderName}", !Ref OidcIssuer]
          TABLEGATE_OIDC_CLIENT_ID: !If [UsesCognito, !Ref UserPoolClient, !Ref OidcClientId]
          TABLEGATE_OIDC_SECRET: !Ref OidcSecretArn
          TABLEGATE_ENCRYPTION_SECRET: !Ref EncryptionSecret
  OAuthRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: *for_lambda
      ManagedPolicyArns: [!Ref LogAndCheckTokens]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: dynamodb:BatchGetItem
                Resource: !GetAtt StateTable.Arn
                Condition:
                  ForAllValues:StringLike:
                    dynamodb:LeadingKeys:
                      [grants, oauth-accounts, oauth-clients, oauth-documents, oauth-codes, oauth-spent, sendings]
              - Effect: Allow
                Action: dynamodb:Query
                Resource: !GetAtt StateTable.Arn
                Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": [spaces, credentials, grants, oauth-accounts]}}
              - Effect: Allow
                Action: dynamodb:PutItem
                Resource: !GetAtt StateTable.Arn
                Condition:
                  ForAllValues:StringLike:
                    dynamodb:LeadingKeys:
                      [credentials, grants, oauth-accounts, oauth-clients, oauth-documents, oauth-codes, oauth-spent, sendings]
              - Effect: Allow
                Action: dynamodb:UpdateItem
                Resource: !GetAtt StateTable.Arn
                Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": [oauth-registrations]}}
              - Effect: Allow
                Action: dynamodb:DeleteItem
                Resource: !GetAtt StateTable.Arn
                Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": [credentials, grants, oauth-accounts, sendings]}}
              - Effect: Allow
                Action: secretsmanager:GetSecretValue
                Resource: !Ref EncryptionSecret
              - !If
                - HasOidcSecret
                - {Effect: Allow, Action: "secretsmanager:GetSecretValue", Resource: !Ref OidcSecretArn}
                - !Ref AWS::NoValue
  OAuthPermission:
    Type: AWS::Lambda::Permission
    Properties: {<<: *api_may_invoke, FunctionName: !Ref OAuth.Alias}
  # It asks the provider about each member who is due. Without that, they are paused after a day.
  OAuthSchedule:
    Type: AWS::Events::Rule
    Properties:
      ScheduleExpression: rate(10 minutes)
      Targets: [{Id: oauth, Arn: !Ref OAuth.Alias, Input: '{"ask": "provider"}'}]
  OAuthSchedulePermission:
    Type: AWS::Lambda::Permission
    Properties:
      Action: lambda:InvokeFunction
      FunctionName: !Ref OAuth.Alias
      Principal: events.amazonaws.com
      SourceArn: !GetAtt OAuthSchedule.Arn
  OAuthIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {<<: *proxy, IntegrationUri: !Ref OAuth.Alias}
  OAuthMetadataRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "ANY /.well-known/{name+}", Target: !Sub "integrations/${OAuthIntegration}"}
  OAuthAuthorizeRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "ANY /authorize", Target: !Sub "integrations/${OAuthIntegration}"}
  OAuthTokenRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "ANY /token", Target: !Sub "integrations/${OAuthIntegration}"}
  OAuthRegisterRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "ANY /register", Target: !Sub "integrations/${OAuthIntegration}"}
  OAuthRevokeRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "ANY /revoke", Target: !Sub "integrations/${OAuthIntegration}"}
  OAuthSignInRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "ANY /oauth/{step+}", Target: !Sub "integrations/${OAuthIntegration}"}

  # ---- The pages.

  Web:
    <<: *function
    Properties:
      <<: *published
      Handler: tablegate_functions.web.handler.handler
      Role: !GetAtt WebRole.Arn
      MemorySize: 1769
      Timeout: 29
      Environment:
        Variables:
          TABLEGATE_READER_SECRET: !Ref TableReaderSecret
          TABLEGATE_WRITER_SECRET: !Ref TableWriterSecret
          TABLEGATE_QUERY_SECRET: !Ref QueryReaderSecret
          TABLEGATE_DATASET_SECRET: !Ref DatasetReaderSecret
          TABLEGATE_FILES_BUCKET: !Ref FilesBucket
          TABLEGATE_OIDC_ISSUER: !If [UsesCognito, !Sub "https://${UserPool.ProviderName}", !Ref OidcIssuer]
          TABLEGATE_OIDC_CLIENT_ID: !If [UsesCognito, !Ref UserPoolClient, !Ref OidcClientId]
      VpcConfig: *in_vpc
  WebRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: *for_lambda
      ManagedPolicyArns:
        - !Ref LogAndCheckTokens
        - !Ref OpenTables
        - !Ref ReadFeed
        - !Ref ReadTables
        - !Ref WriteTables
        - !Ref DescribeContainers
        - !Ref RunQueries
        - !Ref ListSavedQueries
        - *join_vpc
      Policies:
        - PolicyName: queries
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: secretsmanager:GetSecretValue
                Resource: !Ref DatasetReaderSecret
              - Effect: Allow
                Action: dynamodb:BatchGetItem
                Resource: !GetAtt StateTable.Arn
                Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": [queries]}}
              - Effect: Allow
                Action: dynamodb:Query
                Resource: !GetAtt StateTable.Arn
                Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": [query-versions]}}
              - Effect: Allow
                Action: dynamodb:PutItem
                Resource: !GetAtt StateTable.Arn
                Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": [queries, query-versions]}}
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: dynamodb:BatchGetItem
                Resource: !GetAtt StateTable.Arn
                Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": [grants, exports, imports, imported, sendings]}}
              - Effect: Allow
                Action: dynamodb:Query
                Resource: !GetAtt StateTable.Arn
                Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": [credentials, grants, activity, exports, imports]}}
              - Effect: Allow
                Action: dynamodb:PutItem
                Resource: !GetAtt StateTable.Arn
                Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": [credentials, members, exports, imports, imported, sendings]}}
              - Effect: Allow
                Action: dynamodb:DeleteItem
                Resource: !GetAtt StateTable.Arn
                Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": [credentials, grants, exports, imports, sendings, "files#*", "proposals#*"]}}
              - Effect: Allow
                Action: ["s3:GetObject", "s3:PutObject", "s3:AbortMultipartUpload"]
                Resource: [!Sub "${FilesBucket.Arn}/tbl_*", !Sub "${FilesBucket.Arn}/exports/*", !Sub "${FilesBucket.Arn}/imports/*"]
  WebPermission:
    Type: AWS::Lambda::Permission
    Properties: {<<: *api_may_invoke, FunctionName: !Ref Web.Alias}
  WebIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {<<: *proxy, IntegrationUri: !Ref Web.Alias}
  WebRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "$default", Target: !Sub "integrations/${WebIntegration}"}

  # ---- The default identity provider.

  UserPool:
    Type: AWS::Cognito::UserPool
    Condition: UsesCognito
    Properties:
      # The least that has managed login.
      UserPoolTier: ESSENTIALS
      UsernameAttributes: [email]
      UsernameConfiguration: {CaseSensitive: false}
      AutoVerifiedAttributes: [email]
      UserAttributeUpdateSettings: {AttributesRequireVerificationBeforeUpdate: [email]}
      # With open sign-up, a stranger could register a member's address before the member does.
      AdminCreateUserConfig: {AllowAdminCreateUserOnly: true}
      AccountRecoverySetting: {RecoveryMechanisms: [{Name: verified_email, Priority: 1}]}
      Policies: {PasswordPolicy: {MinimumLength: 12, TemporaryPasswordValidityDays: 7}}

  UserPoolDomain:
    Type: AWS::Cognito::UserPoolDomain
    Condition: UsesCognito
    Properties:
      UserPoolId: !Ref UserPool
      # It must be unique in the region, as the stack's id is.
      Domain: !Join ["-", [tablegate, !Select [2, !Split ["/", !Ref AWS::StackId]]]]
      # Version 1 ignores prompt=login, so after signing out the next click would sign in again.
      ManagedLoginVersion: !If [UsesManagedLogin, 2, 1]

  UserPoolClient:
    Type: AWS::Cognito::UserPoolClient
    Condition: UsesCognito
    Properties:
      UserPoolId: !Ref UserPool
      SupportedIdentityProviders: [COGNITO]
      AllowedOAuthFlowsUserPoolClient: true
      AllowedOAuthFlows: [code]
      AllowedOAuthScopes: [openid, email]
      CallbackURLs: [!If [HasPublicUrl, !Sub "${PublicUrl}/oauth/callback", !Sub "${Api.ApiEndpoint}/oauth/callback"]]
      # The longest. Tablegate can't tell a refresh token that has expired from an account that was disabled.
      RefreshTokenValidity: 3650
      TokenValidityUnits: {RefreshToken: days}
      PreventUserExistenceErrors: ENABLED

  # Managed login shows no pages for a client that has no style.
  UserPoolBranding:
    Type: AWS::Cognito::ManagedLoginBranding
    Condition: UsesManagedLogin
    Properties: {UserPoolId: !Ref UserPool, ClientId: !Ref UserPoolClient, UseCognitoProvidedValues: true}

  # ---- Alarms.

  AlarmTopic:
    Type: AWS::SNS::Topic

  AlarmSubscription:
    Type: AWS::SNS::Subscription
    Condition: HasAlarmEmail
    Properties: {TopicArn: !Ref AlarmTopic, Protocol: email, Endpoint: !Ref AlarmEmail}

  FaultsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Calls are failing through no fault of their callers. Run tablegate doctor.
      Namespace: Tablegate
      MetricName: Faults
      Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 5
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  LatencyAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: For 15 minutes, one call in twenty has taken 10 seconds or more.
      Namespace: Tablegate
      MetricName: Latency
      Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
      ExtendedStatistic: p95
      Period: 300
      EvaluationPeriods: 3
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 10000
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  ServerErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The API is answering 5xx. A function is crashing, timing out or being throttled.
      Namespace: AWS/ApiGateway
      MetricName: 5xx
      Dimensions: [{Name: ApiId, Value: !Ref Api}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 5
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

Outputs:
  PublicUrl:
    Description: Where people sign in.
    Value: !If [HasPublicUrl, !Ref PublicUrl, !GetAtt Api.ApiEndpoint]
  McpUrl:
    Description: What assistants connect to.
    Value: !If [HasPublicUrl, !Sub "${PublicUrl}/mcp", !Sub "${Api.ApiEndpoint}/mcp"]
  ApiId: {Value: !Ref Api}
  AlarmTopic: {Value: !Ref AlarmTopic}
  # The command line reads these, under --stack.
  StateTable: {Value: !Ref StateTable}
  FilesBucket: {Value: !Ref FilesBucket}
  CallLogGroup: {Value: !Ref CallLogGroup}
  RouterFunction: {Value: !Ref Router.Alias}
  ClickHouseUrl: {Value: !Ref ClickHouseUrl}
  DatasetReaderSecret: {Value: !Ref DatasetReaderSecret}
  TableReaderSecret: {Value: !Ref TableReaderSecret}
  QueryReaderSecret: {Value: !Ref QueryReaderSecret}
  TableWriterSecret: {Value: !Ref TableWriterSecret}
  SigningSecret: {Value: !Ref SigningSecret}
  UserPoolId: {Condition: UsesCognito, Value: !Ref UserPool}
