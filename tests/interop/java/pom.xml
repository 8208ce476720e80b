<?xml version="1.0" encoding="UTF-8"?>
<!-- Names the jars that Send.java needs, for setup.sh to copy. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>genai-collector.interop</groupId>
  <artifactId>java-sender</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>io.opentelemetry</groupId>
      <artifactId>opentelemetry-sdk</artifactId>
      <version>1.69.1</version>
    </dependency>
    <dependency>
      <groupId>io.opentelemetry</groupId>
      <artifactId>opentelemetry-exporter-otlp</artifactId>
      <version>1.69.1</version>
    </dependency>
  </dependencies>
</project>
