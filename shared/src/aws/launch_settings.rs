//! A group's subnets and launch templates.

use aws_sdk_autoscaling::types;
use aws_sdk_ec2::types::{LaunchTemplateVersion, ResourceType, ResponseLaunchTemplateData};

use super::scaling::described;
use super::{Aws, AwsError, Calling, owned, text};
use crate::model::tags::Tags;
use crate::model::text::items;
use crate::model::{
    LaunchChoice, LaunchSettings, LaunchSource, LaunchedMember, Lifecycle, TemplateRef,
    TemplateVersion, TypeChoice,
};

impl Aws {
    pub(crate) async fn launch_settings(
        &self,
        group: &str,
    ) -> Result<Option<LaunchSettings>, AwsError> {
        let call = self.scaling().describe_auto_scaling_groups().auto_scaling_group_names(group);
        Ok(described(call).await?.first().map(settings))
    }

    /// `None` when the template or the version has been deleted.
    pub(crate) async fn template_version(
        &self,
        template: &TemplateRef,
    ) -> Result<Option<TemplateVersion>, AwsError> {
        Ok(self.described_template(template).await?.and_then(|found| {
            let data = found.launch_template_data()?;
            Some(TemplateVersion {
                number: found.version_number()?.to_string(),
                image: owned(data.image_id()),
                key: owned(data.key_name()),
                instance_type: owned(data.instance_type().map(|kind| kind.as_str())),
                instance_tags: instance_tags(data),
            })
        }))
    }

    pub(super) async fn described_template(
        &self,
        template: &TemplateRef,
    ) -> Result<Option<LaunchTemplateVersion>, AwsError> {
        // EC2 refuses a call that has both the id and the name.
        let call = (self.ec2().describe_launch_template_versions())
            .set_launch_template_id(template.id.clone())
            .set_launch_template_name(template.name.clone().filter(|_| template.id.is_none()))
            .versions(&template.version);
        let absent = [
            "InvalidLaunchTemplateId.NotFound",
            "InvalidLaunchTemplateId.VersionNotFound",
            "InvalidLaunchTemplateName.NotFoundException",
        ];
        let answer = call.send().await.finding("ec2:DescribeLaunchTemplateVersions", &absent)?;
        Ok(answer.and_then(|answer| answer.launch_template_versions?.into_iter().next()))
    }
}

fn instance_tags(data: &ResponseLaunchTemplateData) -> Tags {
    (data.tag_specifications().iter())
        .filter(|tags| tags.resource_type() == Some(&ResourceType::Instance))
        .flat_map(|tags| tags.tags())
        .map(|tag| (text(tag.key()), text(tag.value())))
        .collect()
}

pub(super) fn settings(found: &types::AutoScalingGroup) -> LaunchSettings {
    let propagated = found.tags().iter().filter(|tag| tag.propagate_at_launch() == Some(true));
    let member = |member: &types::Instance| LaunchedMember {
        instance: text(member.instance_id()),
        lifecycle: Lifecycle(text(member.lifecycle_state().map(|state| state.as_str()))),
        zone: text(member.availability_zone()),
        source: source(member.launch_template(), member.launch_configuration_name()),
    };
    LaunchSettings {
        subnets: items(found.vpc_zone_identifier().unwrap_or_default()).map(Into::into).collect(),
        choices: choices(found),
        propagated: propagated.map(|tag| text(tag.key())).collect(),
        members: found.instances().iter().map(member).collect(),
    }
}

fn choices(found: &types::AutoScalingGroup) -> Vec<LaunchChoice> {
    let mixed = found.mixed_instances_policy().and_then(|policy| policy.launch_template());
    let template =
        mixed.and_then(|mixed| mixed.launch_template_specification()).or(found.launch_template());
    let overrides = mixed.map(|mixed| mixed.overrides()).unwrap_or_default();
    if overrides.is_empty() {
        let plain =
            |source| LaunchChoice { source, instance_type: TypeChoice::OfSource, image: None };
        return Vec::from_iter(source(template, found.launch_configuration_name()).map(plain));
    }
    let choice = |entry: &types::LaunchTemplateOverrides| {
        Some(LaunchChoice {
            source: source(entry.launch_template_specification().or(template), None)?,
            instance_type: match (owned(entry.instance_type()), entry.instance_requirements()) {
                (Some(name), _) => TypeChoice::Named(name),
                (None, Some(_)) => TypeChoice::ByAttributes,
                (None, None) => TypeChoice::OfSource,
            },
            image: owned(entry.image_id()),
        })
    };
    overrides.iter().filter_map(choice).collect()
}

fn source(
    template: Option<&types::LaunchTemplateSpecification>,
    configuration: Option<&str>,
) -> Option<LaunchSource> {
    let template = template.map(|template| TemplateRef {
        id: owned(template.launch_template_id()),
        name: owned(template.launch_template_name()),
        version: owned(template.version()).unwrap_or_else(|| "$Default".into()),
    });
    template.map(LaunchSource::Template).or(owned(configuration).map(LaunchSource::Configuration))
}
