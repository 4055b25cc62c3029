import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.hadoop.thirdparty.protobuf.DescriptorProtos.FileDescriptorProto;
import org.apache.hadoop.thirdparty.protobuf.DescriptorProtos.FileDescriptorSet;
import org.apache.hadoop.thirdparty.protobuf.Descriptors.Descriptor;
import org.apache.hadoop.thirdparty.protobuf.Descriptors.EnumDescriptor;
import org.apache.hadoop.thirdparty.protobuf.Descriptors.EnumValueDescriptor;
import org.apache.hadoop.thirdparty.protobuf.Descriptors.FieldDescriptor;
import org.apache.hadoop.thirdparty.protobuf.Descriptors.FileDescriptor;
import org.apache.hadoop.thirdparty.protobuf.Descriptors.MethodDescriptor;
import org.apache.hadoop.thirdparty.protobuf.Descriptors.ServiceDescriptor;

/**
 * Checks that Weft's messages are Hadoop's on the wire. The names differ, so messages are paired by
 * walking both schemas together: from the methods of each service, and then by field number.
 * It also checks that the page on compatibility names every method of each of YARN's protocols.
 */
public class Schema {
  /** Each service of ours, and the generated class that holds Hadoop's. */
  private static final Map<String, String> SERVICES =
      Map.of(
          "AdminProtocol", "yarn.proto.ResourceManagerAdministrationProtocol",
          "ClientProtocol", "yarn.proto.ApplicationClientProtocol",
          "ContainerProtocol", "yarn.proto.ContainerManagementProtocol",
          "DataNodeProtocol", "hdfs.protocol.proto.ClientDatanodeProtocolProtos",
          "HaProtocol", "ha.proto.HAServiceProtocolProtos",
          "MasterProtocol", "yarn.proto.ApplicationMasterProtocol",
          "NameNodeProtocol", "hdfs.protocol.proto.ClientNamenodeProtocolProtos",
          "TrackerProtocol", "yarn.proto.ResourceTracker");

  /** The messages that no method reaches: headers, and those that travel as bytes. */
  private static final Map<String, String> ROOTS =
      Map.ofEntries(
          Map.entry("IpcRequest", "ipc.protobuf.RpcHeaderProtos$RpcRequestHeaderProto"),
          Map.entry("IpcReply", "ipc.protobuf.RpcHeaderProtos$RpcResponseHeaderProto"),
          Map.entry("Sasl", "ipc.protobuf.RpcHeaderProtos$RpcSaslProto"),
          Map.entry("IpcMethod", "ipc.protobuf.ProtobufRpcEngine2Protos$RequestHeaderProto"),
          Map.entry("IpcContext", "ipc.protobuf.IpcConnectionContextProtos$IpcConnectionContextProto"),
          Map.entry("ReadBlock", "hdfs.protocol.proto.DataTransferProtos$OpReadBlockProto"),
          Map.entry("WriteBlock", "hdfs.protocol.proto.DataTransferProtos$OpWriteBlockProto"),
          Map.entry("BlockReply", "hdfs.protocol.proto.DataTransferProtos$BlockOpResponseProto"),
          Map.entry("PacketHeader", "hdfs.protocol.proto.DataTransferProtos$PacketHeaderProto"),
          Map.entry("PacketAck", "hdfs.protocol.proto.DataTransferProtos$PipelineAckProto"),
          Map.entry("ReadOutcome", "hdfs.protocol.proto.DataTransferProtos$ClientReadStatusProto"),
          Map.entry("TransferStep", "hdfs.protocol.proto.DataTransferProtos$DataTransferEncryptorMessageProto"),
          Map.entry("Candidate", "yarn.proto.YarnServerResourceManagerServiceProtos$ActiveRMInfoProto"),
          Map.entry("StoreVersion", "yarn.proto.YarnServerCommonProtos$VersionProto"),
          Map.entry("StoreEpoch", "yarn.proto.YarnServerResourceManagerRecoveryProtos$EpochProto"),
          Map.entry("Credentials", "security.proto.SecurityProtos$CredentialsProto"),
          Map.entry("MasterTokenId", "yarn.proto.YarnSecurityTokenProtos$AMRMTokenIdentifierProto"),
          Map.entry("NodeTokenId", "yarn.proto.YarnSecurityTokenProtos$NMTokenIdentifierProto"),
          Map.entry("ContainerTokenId", "yarn.proto.YarnSecurityTokenProtos$ContainerTokenIdentifierProto"),
          Map.entry("ClientTokenId", "yarn.proto.YarnSecurityTokenProtos$ClientToAMTokenIdentifierProto"),
          Map.entry("SavedToken", "yarn.proto.YarnServerResourceManagerRecoveryProtos$RMDelegationTokenIdentifierDataProto"),
          Map.entry("SavedApp", "yarn.proto.YarnServerResourceManagerRecoveryProtos$ApplicationStateDataProto"),
          Map.entry("SavedAttempt", "yarn.proto.YarnServerResourceManagerRecoveryProtos$ApplicationAttemptStateDataProto"),
          Map.entry("SavedKeys", "yarn.proto.YarnServerResourceManagerRecoveryProtos$AMRMTokenSecretManagerStateProto"),
          Map.entry("AppSpec", "yarn.proto.YarnProtos$ApplicationSubmissionContextProto"),
          Map.entry("LogContext", "yarn.proto.YarnProtos$LogAggregationContextProto"));

  private final Set<List<Descriptor>> pairs = new HashSet<>();
  private final Set<Descriptor> reached = new HashSet<>();
  private final List<String> page;
  private final boolean printsPairs;
  private int passed;
  private int failed;

  private Schema(List<String> page, boolean printsPairs) {
    this.page = page;
    this.printsPairs = printsPairs;
  }

  public static void main(String[] arguments) throws Exception {
    List<String> page = Files.readAllLines(Path.of(arguments[1]));
    Schema schema = new Schema(page, List.of(arguments).contains("--pairs"));
    List<FileDescriptor> files = readOurs(Path.of(arguments[0]));
    for (FileDescriptor file : files) {
      schema.compareFile(file);
    }
    for (FileDescriptor file : files) {
      file.getMessageTypes().forEach(schema::checkReached);
    }
    System.out.printf("schema: %d passed, %d failed%n", schema.passed, schema.failed);
    System.exit(schema.failed == 0 && schema.passed > 0 ? 0 : 1);
  }

  private static List<FileDescriptor> readOurs(Path descriptorSet) throws Exception {
    Map<String, FileDescriptor> built = new HashMap<>();
    List<FileDescriptor> ours = new ArrayList<>();
    byte[] bytes = Files.readAllBytes(descriptorSet);
    for (FileDescriptorProto file : FileDescriptorSet.parseFrom(bytes).getFileList()) {
      FileDescriptor[] imports =
          file.getDependencyList().stream().map(built::get).toArray(FileDescriptor[]::new);
      built.put(file.getName(), FileDescriptor.buildFrom(file, imports));
      if (file.getPackage().equals("pb")) {
        ours.add(built.get(file.getName()));
      }
    }
    return ours;
  }

  private static Object hadoops(String className) throws Exception {
    return Class.forName("org.apache.hadoop." + className).getMethod("getDescriptor").invoke(null);
  }

  private boolean check(boolean holds, String ours, String complaint) {
    if (holds) {
      passed++;
    } else {
      failed++;
      System.out.println("FAIL  " + ours + ": " + complaint);
    }
    return holds;
  }

  private void compareFile(FileDescriptor file) throws Exception {
    for (ServiceDescriptor ours : file.getServices()) {
      String holder = SERVICES.get(ours.getName());
      if (check(holder != null, ours.getName(), "is not in SERVICES")) {
        ServiceDescriptor theirs = ((FileDescriptor) hadoops(holder)).getServices().get(0);
        compareService(ours, theirs);
        if (!holder.startsWith("hdfs.")) {
          checkListed(theirs);
        }
      }
    }
    for (Descriptor ours : file.getMessageTypes()) {
      if (ROOTS.containsKey(ours.getName())) {
        compareMessage(ours, (Descriptor) hadoops(ROOTS.get(ours.getName())));
      }
    }
  }

  private void compareService(ServiceDescriptor ours, ServiceDescriptor theirs) {
    for (MethodDescriptor method : ours.getMethods()) {
      MethodDescriptor twin = theirs.findMethodByName(method.getName());
      if (check(twin != null, method.getFullName(), "is not in " + theirs.getName())) {
        compareMessage(method.getInputType(), twin.getInputType());
        compareMessage(method.getOutputType(), twin.getOutputType());
      }
    }
  }

  private void checkListed(ServiceDescriptor theirs) {
    String protocol = theirs.getName().replaceFirst("Service$", "");
    List<String> listed =
        page.stream()
            .filter(row -> row.startsWith("| `" + protocol + "` |"))
            .flatMap(row -> Pattern.compile("`([a-z]\\w+)`").matcher(row).results())
            .map(match -> match.group(1))
            .toList();
    for (MethodDescriptor method : theirs.getMethods()) {
      check(listed.contains(method.getName()), protocol, "the page lacks " + method.getName());
    }
    for (String name : listed) {
      check(theirs.findMethodByName(name) != null, protocol, "only the page has " + name);
    }
  }

  private void compareMessage(Descriptor ours, Descriptor theirs) {
    reached.add(ours);
    if (!pairs.add(List.of(ours, theirs))) {
      return;
    }
    for (FieldDescriptor field : theirs.getFields()) {
      if (field.isRequired()) {
        boolean declared = ours.findFieldByNumber(field.getNumber()) != null;
        check(declared, ours.getFullName(), "lacks the required " + field.getFullName());
      }
    }
    for (FieldDescriptor field : ours.getFields()) {
      FieldDescriptor twin = theirs.findFieldByNumber(field.getNumber());
      if (check(twin != null, field.getFullName(), "has no twin in " + theirs.getName())) {
        compareField(field, twin);
      }
    }
  }

  private void compareField(FieldDescriptor ours, FieldDescriptor theirs) {
    if (printsPairs) {
      System.out.println(ours.getFullName() + " = " + theirs.getFullName());
    }
    String expected = shape(theirs);
    if (ours.getType() == FieldDescriptor.Type.BYTES) {
      expected = expected.replace("MESSAGE", "BYTES"); // a message that passes through unread
    }
    String complaint = "is " + shape(ours) + ", but " + theirs.getFullName() + " is " + shape(theirs);
    if (!check(shape(ours).equals(expected), ours.getFullName(), complaint)) {
      return;
    }
    if (ours.getType() == FieldDescriptor.Type.MESSAGE) {
      compareMessage(ours.getMessageType(), theirs.getMessageType());
    } else if (ours.getType() == FieldDescriptor.Type.ENUM) {
      compareEnum(ours.getEnumType(), theirs.getEnumType());
    }
  }

  /** All that matters of a field besides its number, such as "optional INT32 = -1". */
  private static String shape(FieldDescriptor field) {
    String label = field.isRepeated() ? "repeated" : field.isRequired() ? "required" : "optional";
    String shape = label + (field.isPacked() ? " packed " : " ") + field.getType();
    if (!field.hasDefaultValue()) {
      return shape;
    }
    Object value = field.getDefaultValue();
    return shape + " = " + (value instanceof EnumValueDescriptor v ? v.getNumber() : value);
  }

  /** Every value must be known, since Weft refuses a message with one that is not. */
  private void compareEnum(EnumDescriptor ours, EnumDescriptor theirs) {
    int count = theirs.getValues().size();
    check(ours.getValues().size() == count, ours.getFullName(), "should have " + count + " values");
    for (EnumValueDescriptor value : ours.getValues()) {
      EnumValueDescriptor twin = theirs.findValueByNumber(value.getNumber());
      String lastWord = value.getName().replaceFirst(".*_", "");
      boolean alike = twin != null && List.of(twin.getName().split("_")).contains(lastWord);
      check(alike, value.getFullName(), "has the number of " + twin + " in " + theirs.getName());
    }
  }

  private void checkReached(Descriptor ours) {
    check(reached.contains(ours), ours.getFullName(), "no method reaches it, and it is not in ROOTS");
    ours.getNestedTypes().forEach(this::checkReached);
  }
}
