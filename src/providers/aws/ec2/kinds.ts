import { networkInterface } from "../kinds/ec2/network-interface.ts";
import { volume } from "../kinds/ec2/volume.ts";
import { listener } from "../kinds/elb/listener.ts";
import { loadBalancer } from "../kinds/elb/load-balancer.ts";
import { targetGroup, tlsTargetGroup } from "../kinds/elb/target-group.ts";
import { COMMON } from "../kinds/index.ts";
import type { AwsKind } from "../kinds/kind.ts";
import { keyAlias } from "../kinds/kms/alias.ts";
import { key } from "../kinds/kms/key.ts";
import { dnsRecord } from "../kinds/route53/record.ts";
import { zoneAssociation } from "../kinds/route53/zone-association.ts";
import { bucket } from "../kinds/s3/bucket.ts";
import { bootFile } from "../kinds/ssm/boot-file.ts";
import { withNoteKind } from "../kinds/ssm/note.ts";
import { parameter } from "../kinds/ssm/parameter.ts";

/** Apart from the others, so that EKS loads none of these services' clients. */
export const EC2 = {
  ...COMMON,
  ...{ networkInterface, volume, key, keyAlias, parameter, bootFile, bucket },
  ...{ loadBalancer, targetGroup, tlsTargetGroup, listener, dnsRecord, zoneAssociation },
};

export const EC2_KINDS: AwsKind[] = withNoteKind(Object.values(EC2));
