//! EBS volumes and their attachments.

use std::time::Duration;

use super::{Account, History, Tags, Timer};
use crate::change::Changed;
use crate::spec::{SpecError, VolumeEntry, VolumeSpec};

/// How long `creating`, `attaching` and `deleting` last.
const SETTLE: Duration = Duration::from_secs(4);

pub(crate) struct Volume {
    pub zone: String,
    pub outpost: Option<String>,
    pub size: u32,
    pub kind: String,
    pub iops: Option<u32>,
    pub throughput: Option<u32>,
    pub snapshot: Option<String>,
    pub encrypted: bool,
    pub kms_key: Option<String>,
    pub tags: Tags,
    pub root: bool,
    pub created: Option<Duration>,
    /// `None` before it is made and after it is gone.
    pub state: History<Option<VolumeState>>,
    pub multi_attach: bool,
    pub attachments: History<Vec<Attachment>>,
}

impl Volume {
    fn new(zone: &str, size: u32, kind: &str) -> Self {
        Self {
            zone: zone.into(),
            outpost: None,
            size,
            kind: kind.into(),
            iops: kind.starts_with("gp3").then_some(3000),
            throughput: kind.starts_with("gp3").then_some(125),
            snapshot: None,
            encrypted: true,
            kms_key: None,
            tags: Tags::new(),
            root: false,
            created: None,
            state: History::new(None),
            multi_attach: false,
            attachments: History::new(Vec::new()),
        }
    }

    /// Adds it, or replaces the one to the same instance. Returns whether that changed anything.
    pub(crate) fn set_attachment(&mut self, at: Duration, attachment: Attachment) -> bool {
        let mut all = self.attachments.now().clone();
        match all.iter_mut().find(|it| it.instance == attachment.instance) {
            Some(known) => *known = attachment,
            None => all.push(attachment),
        }
        self.attachments.set(at, all)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum VolumeState {
    Creating,
    Available,
    InUse,
    Deleting,
}

impl VolumeState {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Creating => "creating",
            Self::Available => "available",
            Self::InUse => "in-use",
            Self::Deleting => "deleting",
        }
    }
}

#[derive(Clone, PartialEq)]
pub(crate) struct Attachment {
    pub instance: String,
    pub device: String,
    pub complete: bool,
    pub delete_on_termination: bool,
}

pub(crate) enum VolumeStep {
    Created,
    /// To this instance.
    Attached(String),
    Gone,
}

impl Account {
    pub(crate) fn create_volume(&mut self, mut volume: Volume) -> String {
        let id = self.new_id("vol");
        volume.state.set(self.now, Some(VolumeState::Creating));
        // EBS accepts a key that it cannot use, and deletes the volume when it finds out.
        let step = match &volume.kms_key {
            Some(key) if !self.can_use_key(key) => VolumeStep::Gone,
            _ => VolumeStep::Created,
        };
        self.volumes.insert(id.clone(), volume);
        self.after(SETTLE, Timer::Volume(id.clone(), step));
        id
    }

    fn can_use_key(&self, key: &str) -> bool {
        let bare = |key: &str| key.rsplit(['/', ':']).next().map(String::from);
        key.ends_with("alias/aws/ebs") || self.kms_keys.iter().any(|it| bare(it) == bare(key))
    }

    pub(super) fn add_volume(&mut self, spec: &VolumeEntry) -> Result<(), SpecError> {
        let id = &spec.id;
        if self.volumes.contains_key(id) {
            return Err(SpecError::taken("id", id));
        }
        let find = |id: &String| {
            self.instances
                .get(id)
                .filter(|it| !it.state().is_gone())
                .ok_or_else(|| SpecError::missing("instance", "instance", id))
        };
        let instance = spec.instance.as_ref().map(find).transpose()?;
        let zone =
            spec.zone.as_ref().or(instance.map(|it| &it.zone)).unwrap_or(&self.network.zones[0]);
        if !self.network.zones.contains(zone) {
            return Err(SpecError::missing("zone", "zone", zone));
        }
        if let Some(instance) = instance.filter(|it| it.zone != *zone) {
            return Err(SpecError::new("zone", format!("{} is in {}", instance.id, instance.zone)));
        }
        let volume = Volume {
            outpost: instance.and_then(|it| it.outpost.clone()),
            tags: spec.tags.to_map(),
            multi_attach: spec.multi_attach,
            state: History::new(Some(VolumeState::Available)),
            ..Volume::new(
                zone,
                spec.size.unwrap_or(8),
                if spec.multi_attach { "io2" } else { "gp3" },
            )
        };
        self.volumes.insert(id.clone(), volume);
        if let Some(instance) = spec.instance.clone() {
            let device = spec.device.as_deref().unwrap_or("/dev/sdf").into();
            self.log(Changed::Volume {
                volume: id.clone(),
                instance: instance.clone(),
                attached: true,
            });
            self.attach_volume(
                id,
                Attachment {
                    instance,
                    device,
                    complete: true,
                    delete_on_termination: spec.delete_on_termination,
                },
            );
        }
        if let Some(volume) = self.volumes.get_mut(id) {
            volume.state.forget_past();
            volume.attachments.forget_past();
        }
        Ok(())
    }

    pub(crate) fn attach_volume(&mut self, id: &str, attachment: Attachment) {
        let instance = attachment.instance.clone();
        self.instance_mut(&instance).volumes.push(id.into());
        if !attachment.complete {
            self.after(SETTLE, Timer::Volume(id.into(), VolumeStep::Attached(instance.clone())));
            self.log(Changed::Volume { volume: id.into(), instance, attached: true });
        }
        if let Some(volume) = self.volumes.get_mut(id) {
            volume.state.set(self.now, Some(VolumeState::InUse));
            volume.set_attachment(self.now, attachment);
        }
    }

    pub(crate) fn delete_volume(&mut self, id: &str) {
        if let Some(volume) = self.volumes.get_mut(id) {
            volume.state.set(self.now, Some(VolumeState::Deleting));
            self.after(SETTLE, Timer::Volume(id.into(), VolumeStep::Gone));
        }
    }

    pub(crate) fn settle_volume(&mut self, id: &str, step: VolumeStep) {
        let Some(volume) = self.volumes.get_mut(id) else {
            return;
        };
        match step {
            VolumeStep::Created => volume.state.set(self.now, Some(VolumeState::Available)),
            VolumeStep::Gone => volume.state.set(self.now, None),
            VolumeStep::Attached(instance) => {
                let attachment =
                    volume.attachments.now().iter().find(|it| it.instance == instance).cloned();
                attachment.is_some_and(|it| {
                    volume.set_attachment(self.now, Attachment { complete: true, ..it })
                })
            }
        };
    }

    /// Deletes or detaches the volumes of a terminated instance.
    pub(crate) fn release_volumes(&mut self, instance: &str) {
        for id in self.instances[instance].volumes.clone() {
            let Some(volume) = self.volumes.get_mut(&id) else { continue };
            let (own, others): (Vec<_>, Vec<_>) =
                volume.attachments.now().iter().cloned().partition(|it| it.instance == instance);
            let Some(own) = own.first() else { continue };
            if others.is_empty() {
                volume
                    .state
                    .set(self.now, (!own.delete_on_termination).then_some(VolumeState::Available));
            }
            volume.attachments.set(self.now, others);
            if !own.delete_on_termination {
                self.log(Changed::Volume {
                    volume: id,
                    instance: instance.into(),
                    attached: false,
                });
            }
        }
    }

    /// Gives a new instance its root volume and the volumes that it is launched with.
    pub(crate) fn add_launch_volumes(&mut self, instance: &str, specs: &[VolumeSpec]) {
        let root = VolumeSpec {
            device: self.instances[instance].root_device.clone(),
            size: None,
            volume_type: None,
            delete_on_termination: None,
            tags: Default::default(),
        };
        for (index, spec) in [&root].into_iter().chain(specs).enumerate() {
            let id = self.new_id("vol");
            let kind = spec.volume_type.as_deref().unwrap_or("gp3");
            let volume = Volume {
                outpost: self.instances[instance].outpost.clone(),
                tags: spec.tags.to_map(),
                root: index == 0,
                created: Some(self.now),
                ..Volume::new(&self.instances[instance].zone, spec.size.unwrap_or(8), kind)
            };
            self.volumes.insert(id.clone(), volume);
            let attachment = Attachment {
                instance: instance.into(),
                device: spec.device.clone(),
                complete: true,
                delete_on_termination: spec.delete_on_termination.unwrap_or(true),
            };
            self.attach_volume(&id, attachment);
        }
    }
}
